import type { QueueHandle } from "../../client/queue-handle";
import type { MessageInfo, MoveOptions } from "../../kit/queues/schemas";
import { UsageError } from "../../util/errors";
import { printable } from "../../util/log";
import { plural } from "../../util/plural";
import type { Located } from "./remedies";
import type { Session } from "./session";

const unlessEmpty = (ids: string[]): string[] | undefined => (ids.length > 0 ? ids : undefined);

export async function move(
  { emulator, location, show }: Session,
  from: string,
  to: string,
  ids: string[],
  options: MoveOptions,
): Promise<void> {
  if (from === to) throw new UsageError("The two queues must differ.");
  const queue = emulator.queue(from, location);
  const { protocol, region, counts } = await queue.info();
  const leased =
    ids.length > 0
      ? (await findAll(queue, ids)).filter(({ state }) => state === "leased").length
      : counts.leased;
  const count = await queue.moveTo(to, { ...options, ids: unlessEmpty(ids) }).catch((error: Error) => {
    // A missing target has to be created beside the source, wherever that turned out to be.
    throw Object.assign(error, {
      location: { protocol, region: region ?? location.region },
    } satisfies Located);
  });
  show({ count }, () => printable(`Moved ${plural(count, "message")} from ${from} to ${to}.`));
  if (leased > 0 && count > 0 && (options.state ?? "leased") === "leased")
    console.error(
      `Warning: workers held up to ${Math.min(leased, count)} of them, whose work may now be done twice. --state ready leaves those.`,
    );
}

export async function kick(
  { emulator, location, show }: Session,
  name: string,
  ids: string[],
): Promise<void> {
  const count = await emulator.queue(name, location).kick(unlessEmpty(ids));
  show({ count }, () => printable(`Kicked ${plural(count, "buried message")} in ${name}.`));
}

export async function endLease(
  { emulator, location, show }: Session,
  name: string,
  ids: string[],
): Promise<void> {
  const queue = emulator.queue(name, location);
  const messages = await findAll(queue, ids);
  const hidden = messages.filter(({ state }) => state === "leased" || state === "delayed");
  for (const { id } of hidden) await queue.endLease(id);
  const outcomeOf = ({ id, state }: MessageInfo): string => {
    if (state === "buried") return `${id} is buried. \`queuestone kick\` makes it ready.`;
    return state === "ready" ? `${id} was ready already.` : `${id} is no longer ${state}.`;
  };
  show({ count: hidden.length }, () => messages.map(outcomeOf).map(printable).join("\n"));
}

export async function remove(
  { emulator, location, show }: Session,
  name: string,
  ids: string[],
): Promise<void> {
  const queue = emulator.queue(name, location);
  const messages = await findAll(queue, ids);
  for (const { id } of messages) await queue.deleteMessage(id);
  show({ count: messages.length }, () =>
    printable(`Deleted ${plural(messages.length, "message")} from ${name}.`),
  );
}

/** Before anything changes, so that a mistyped id leaves all of them as they were. */
async function findAll(queue: QueueHandle, ids: string[]): Promise<MessageInfo[]> {
  const messages: MessageInfo[] = [];
  for (const id of new Set(ids)) messages.push(await queue.message(id));
  return messages;
}
