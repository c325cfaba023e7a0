import type { Message } from "../../engine/message";
import { detach } from "../../util/log";
import { MINUTE } from "../../util/units";
import { DEDUPLICATION_WINDOW_MS, isFifo, type SqsDraft, type SqsQueue } from "./model";

export type MessageIdentity = Pick<Message, "id" | "sequence">;

// AWS takes up to a minute to act on a new attribute, and its recordings show the old scope still in force.
const OUTGOING_SCOPE_KEY = "outgoing scope";

function scopeInForce(queue: SqsQueue): string | undefined {
  return (
    (queue.recall(OUTGOING_SCOPE_KEY) as string | undefined) ?? queue.attributes.settings.DeduplicationScope
  );
}

/** To be called just before the attribute changes. */
export function prolongScope(queue: SqsQueue): void {
  queue.remember(OUTGOING_SCOPE_KEY, scopeInForce(queue), MINUTE);
}

/** A duplicate gets the identity of the message that it repeats. An id keeps the scope that it was sent under. */
export function storeOnce(
  queue: SqsQueue,
  { body, options }: SqsDraft,
): { identity: MessageIdentity; isNew: boolean } {
  const deduplicationId = isFifo(queue.name) ? body.properties?.deduplicationId : undefined;
  if (deduplicationId === undefined) return { identity: queue.send(body, options), isNew: true };
  const queueKey = `sent ${deduplicationId}`;
  const groupKey = `${queueKey} ${options.group}`;
  const earlier = (queue.recall(queueKey) ?? queue.recall(groupKey)) as MessageIdentity | undefined;
  if (earlier) return { identity: earlier, isNew: false };
  const { id, sequence } = queue.send(body, options);
  const key = scopeInForce(queue) === "messageGroup" ? groupKey : queueKey;
  queue.remember(detach(key), { id, sequence }, DEDUPLICATION_WINDOW_MS);
  return { identity: { id, sequence }, isNew: true };
}
