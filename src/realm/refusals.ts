import type { Queue } from "../engine/queue";
import { detach, shorten } from "../support/log";
import type { Refusal } from "./history";
import { type Mention, readMentions, type Subject } from "./subject";

export interface FailedAttempt {
  queue: Queue;
  mention: Mention & { id: string };
  refusal: Refusal;
}

const MAX_ID_LENGTH = 100;

/** The messages that a request named and did nothing to, whether or not its answer said so. */
export function failedAttemptsOf(
  subject: Subject,
  changedIds: string[],
  { outcome, reason }: { outcome: string; reason?: string },
): FailedAttempt[] {
  const { attempt = "send", isBatch } = subject.mentions ?? {};
  if (attempt === "send" || attempt === "receive" || (changedIds.length > 0 && !isBatch)) return [];
  const { queue, messages = [] } = readMentions(subject) ?? {};
  return messages.flatMap(({ id, token }) => {
    if (!queue || !id || id.length > MAX_ID_LENGTH || changedIds.includes(id)) return [];
    const refusal = { attempt, outcome, reason: whyNot(queue, id, token, reason) };
    return { queue, mention: { id: detach(id), token }, refusal };
  });
}

function whyNot(queue: Queue, id: string, token: number | undefined, given: string | undefined): string {
  const message = queue.find(id);
  if (!message) return "The message is no longer in this queue.";
  if (token !== undefined && message.token !== token)
    return "The receipt is stale: the message has been received or updated since.";
  return given ? detach(shorten(given, 200)) : "A duplicate of it is still to be delivered.";
}
