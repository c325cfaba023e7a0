import type { SeedQueue } from "../../kit/seeds/schemas";
import type { MessageFilter } from "../../kit/queues/schemas";
import { formatDuration } from "../../util/duration";
import { codeOf } from "../../util/errors";
import { printable } from "../../util/log";
import { plural } from "../../util/plural";
import { messageLine } from "./message-words";
import type { Session } from "./session";

export interface CreateFlags {
  settings?: Omit<SeedQueue, "messages">;
  skipExisting?: boolean;
}

export type WaitFlags = MessageFilter & { drained?: boolean; timeout: string; raw?: boolean };

/** Answers for each queue as it goes, so that a refusal leaves no doubt about those before it. */
export async function create(
  { emulator, transport, location, show }: Session,
  names: string[],
  { settings: fields, skipExisting }: CreateFlags,
): Promise<void> {
  const given = Object.fromEntries(Object.entries(location).filter(([, value]) => value !== undefined));
  for (const name of names) {
    const created = await transport
      .call("createQueue", { ...fields, ...given, queue: name })
      .catch((error: unknown) => {
        if (!skipExisting || codeOf(error) !== "Conflict") throw error;
      });
    const info = created ?? (await emulator.queue(name, location).info());
    show(info, () => printable(created ? `Created ${name} (${info.protocol}).` : `${name} exists already.`));
  }
}

export async function settings({ transport, location, show }: Session, name: string): Promise<void> {
  const found = await transport.call("getQueueSettings", { ...location, queue: name });
  const { deadLetterQueue: target, deadLetterSources, retentionMs, pausedUntil } = found;
  const lines = [
    `Settings besides the defaults: ${JSON.stringify(found.settings)}`,
    retentionMs !== undefined && `Messages are kept for ${formatDuration(retentionMs)}.`,
    pausedUntil && `It is paused until ${pausedUntil}.`,
    target && `A message goes to ${target.name} after ${plural(target.maxReceives, "receive")}.`,
    ...deadLetterSources.map((source) => `It takes the dead letters of ${source.name}.`),
  ];
  show(found, () => lines.flatMap((line) => (line ? printable(line) : [])).join("\n"));
}

export async function remove({ emulator, location, show }: Session, name: string): Promise<void> {
  const queue = emulator.queue(name, location);
  const { protocol, counts } = await queue.info();
  await queue.delete();
  show({ count: counts.total }, () =>
    printable(`Deleted ${name} (${protocol}), with ${plural(counts.total, "message")}.`),
  );
}

export async function clear({ emulator, location, show }: Session, name: string): Promise<void> {
  const queue = emulator.queue(name, location);
  const { protocol, counts } = await queue.info();
  await queue.clear();
  show({ count: counts.total }, () =>
    printable(`Cleared ${plural(counts.total, "message")} from ${name} (${protocol}).`),
  );
}

export async function wait(
  { transport, location, show }: Session,
  name: string,
  { drained, raw, ...wanted }: WaitFlags,
): Promise<void> {
  const input = { ...location, ...wanted, queue: name };
  if (drained) {
    await transport.call("waitUntilDrained", input);
    return show({}, () => printable(`${name} is empty.`));
  }
  const message = await transport.call("waitForMessage", input);
  show(message, () => messageLine(message, raw));
}
