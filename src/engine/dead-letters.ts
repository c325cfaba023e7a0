import type { Duplicates } from "./duplicates";
import type { Delivery } from "./message";
import type { Queue } from "./queue";

/** Moves a message that has had all its receives to its queue's dead-letter queue. Returns whether it has. */
export function deadLetterIfSpent(
  queue: Queue,
  { message, body }: Delivery,
  duplicates: Duplicates,
): boolean {
  const { deadLetter } = queue.policy;
  if (!deadLetter || message.dequeueCount < deadLetter.maxReceives) return false;
  const target = queue.deadLetterQueue;
  if (!target || target === queue || duplicates.isOwed(message)) return false;
  const marked = { message, body: { ...body, origin: queue.name, originRegion: queue.region } };
  queue.moveTo(target, marked, deadLetter.restartsAge ? { ageMs: 0 } : {}, "dead-lettered");
  return true;
}
