// A new delay for the messages that a queue holds already. What is left to do is kept as a memo that is due, so it
// is worked off in slices like any backlog, and outlasts a kill.
import type { Contents } from "./contents";
import type { Memo } from "./memos";
import type { Message } from "./message";
import { take } from "./sorted";

export const REDELAY_KEY = "redelay";

export interface Redelay {
  delayMs: number;
  /** The sequence of the last message that has been seen to, and of the last that is to be. */
  after: number;
  last: number;
}

/** Sees to the next `count` messages. Returns those that it has changed. */
export function continueRedelay(contents: Contents, memo: Memo, count: number): Message[] {
  const { delayMs, after, last } = memo.value as Redelay;
  const changedAt = memo.expiresAt;
  const messages = take(contents.index.arrivedAfter(after), count).filter(({ sequence }) => sequence <= last);
  const affected = messages.filter(
    ({ state, dequeueCount, insertedAt }) =>
      dequeueCount === 0 && (state === "delayed" || (state === "ready" && insertedAt + delayMs > changedAt)),
  );
  for (const message of affected) {
    const visibleAt = Math.max(changedAt, message.insertedAt + delayMs);
    contents.schedule(message, visibleAt > changedAt ? "delayed" : "ready", visibleAt);
  }
  if (messages.length < count) contents.forget(REDELAY_KEY);
  else
    contents.remember({
      ...memo,
      value: { delayMs, after: messages.at(-1)!.sequence, last } satisfies Redelay,
    });
  return affected;
}
