import type { Queue } from "../../engine/queue";
import type { Outcome } from "../../sandbox/outcome";
import type { RequestContext } from "../../sandbox/request-context";
import { detach, shorten } from "../../util/log";
import type { Refusal } from "./history";
import { type MessageRef, readMessageRefs, type RequestTarget } from "../../sandbox/request-target";

export interface FailedAttempt {
  queue: Queue;
  ref: MessageRef & { id: string };
  refusal: Refusal;
}

const MAX_ID_LENGTH = 100;
const DROPPED: Refusal = {
  attempt: "send",
  outcome: "OK",
  reason: "A later message was dropped as a duplicate of this one.",
};

/** The messages that a request named and did nothing to, whether or not its answer said so. */
export function failedAttemptsOf(
  { target, effects }: RequestContext,
  { outcome, reason }: Outcome,
): FailedAttempt[] {
  const { messageIds: changedIds, duplicates } = effects;
  if (duplicates) return duplicates.map(({ queue, ...ref }) => ({ queue, ref, refusal: DROPPED }));
  const { attempt = "send", isBatch } = target.messageRefs ?? {};
  if (attempt === "send" || attempt === "receive" || (changedIds.length > 0 && !isBatch)) return [];
  const { queue, messages = [] } = readMessageRefs(target) ?? {};
  return messages.flatMap(({ id, token }) => {
    if (!queue || !id || id.length > MAX_ID_LENGTH || changedIds.includes(id)) return [];
    const refusal = { attempt, outcome, ...whyNot(queue, id, token, reason) };
    return { queue, ref: { id: detach(id), token }, refusal };
  });
}

/** For the request log, where a call that did nothing would otherwise show as a plain success. */
export function withReason(
  outcome: Outcome,
  [first]: FailedAttempt[],
  { messageRefs }: RequestTarget,
): Outcome {
  if (!first || outcome.outcome !== "OK" || outcome.reason) return outcome;
  const why = first.refusal === DROPPED ? "The message was dropped as a duplicate." : first.refusal.reason;
  return { ...outcome, reason: `${messageRefs?.isBatch ? "An entry" : "It"} did nothing. ${why}` };
}

function whyNot(
  queue: Queue,
  id: string,
  token: number | undefined,
  given: string | undefined,
): Pick<Refusal, "reason" | "isStale"> {
  const message = queue.find(id);
  if (!message) return { reason: "The message is no longer in this queue." };
  if (token !== undefined && message.token !== token)
    return { reason: "The receipt is stale: the message has been received or updated since.", isStale: true };
  return { reason: given ? detach(shorten(given, 200)) : "A duplicate of it is still to be delivered." };
}
