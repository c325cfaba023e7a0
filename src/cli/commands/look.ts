import type { MessageFilter, MessageInfo } from "../../kit/queues/schemas";
import { roughDuration } from "../../util/duration";
import { UsageError } from "../../util/errors";
import { printable, shorten } from "../../util/log";
import { printableLines, tableOf } from "../output";
import { bodyOf, originOf } from "./message-words";
import { checkLocation, type Session } from "./session";

export type PeekFlags = MessageFilter & { limit: number; raw?: boolean };

const TEXT_SHOWN = 80;

export async function ls(session: Session): Promise<void> {
  const { emulator, location, show } = session;
  await checkLocation(session);
  const queues = (await emulator.queues()).filter(
    ({ protocol, account, region }) =>
      protocol === (location.protocol ?? protocol) &&
      account === (location.account ?? account) &&
      (region ?? location.region) === (location.region ?? region),
  );
  show(queues, () =>
    queues.length === 0
      ? "No queues."
      : tableOf(queues, {
          QUEUE: ({ name }) => name,
          PROTOCOL: ({ protocol }) => protocol,
          ACCOUNT: ({ account }) => account,
          READY: ({ counts }) => counts.ready,
          DELAYED: ({ counts }) => counts.delayed,
          LEASED: ({ counts }) => counts.leased,
          BURIED: ({ counts }) => counts.buried,
          REGION: ({ region }) => region,
        }),
  );
}

export async function peek(
  { emulator, location, show }: Session,
  name: string,
  { state, search, limit, raw }: PeekFlags,
): Promise<void> {
  const queue = emulator.queue(name, location);
  // One more than is shown tells whether more fit.
  const [found, counts, clock] = await Promise.all([
    queue.messages({ state, search, limit: limit + 1 }),
    queue.counts(),
    emulator.clock.get(),
  ]);
  const messages = found.slice(0, limit);
  const more = found.length > limit ? `\nThe queue holds ${counts.total}. --limit shows more.` : "";
  const none = counts.total > 0 ? `No message fits. The queue holds ${counts.total}.` : "No messages.";
  show(messages, () => (messages.length > 0 ? messageTable(messages, clock.now, raw) + more : none));
}

function messageTable(messages: MessageInfo[], now: string, raw?: boolean): string {
  const until = (time: string): string => roughDuration(Math.max(0, Date.parse(time) - Date.parse(now)));
  return tableOf(messages, {
    ID: ({ id }) => id,
    STATE: ({ state, visibleAt }) =>
      state === "ready" || state === "buried" ? state : `${state} ${until(visibleAt)}`,
    "BLOCKED BY": ({ blockedBy }) => blockedBy,
    PRIORITY: ({ priority }) => priority?.toString(),
    GROUP: ({ group }) => group,
    DEQUEUES: ({ dequeueCount }) => dequeueCount,
    "EXPIRES IN": ({ expiresAt }) => (expiresAt ? until(expiresAt) : "never"),
    "DEAD LETTER FROM": originOf,
    "STORED AS": (message) => bodyOf(message, raw).form,
    TEXT: (message) => shorten(bodyOf(message, raw).text, TEXT_SHOWN),
  });
}

export async function showMessage(
  { emulator, location, show }: Session,
  name: string,
  id: string,
  raw?: boolean,
): Promise<void> {
  if (raw && process.stdout.isTTY)
    throw new UsageError("--raw writes bytes that could drive a terminal. Add `> FILE`, or leave it out.");
  const message = await emulator.queue(name, location).message(id);
  if (raw) process.stdout.write(Buffer.from(message.text, message.binary ? "base64" : "utf8"));
  else show(message, () => describeInFull(message));
}

/** Whatever fields its protocol has, and then its body. */
function describeInFull(message: MessageInfo): string {
  const { text, form } = bodyOf(message);
  const fields = Object.entries({ ...message, text: undefined, binary: undefined, storedAs: form })
    .filter(([, value]) => value !== undefined && value !== null)
    .map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`);
  return [...fields.map(printable), "", printableLines(text)].join("\n");
}
