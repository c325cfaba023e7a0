import { MIB } from "../util/units";
import type { MemoryReservation } from "./budget";
import type { Contents } from "./contents";
import type { Delivery, Message } from "./message";
import { byPriority } from "./ordering";
import type { Queue } from "./queue";
import { take } from "./sorted";

export type DeliveryFault = "duplicate" | "reorder";

/** The request that a receive is for. */
export interface Receiver {
  /** Pays for the bodies. A receive returns fewer messages when memory is short. */
  readonly memory: MemoryReservation;
  /** Told what is next in line, if anything, before that is leased. It may throw. */
  noteRead(queue: Queue, deliveries: Delivery[]): void;
  /** Asked only when it would make a difference, and for a duplicate about each message. */
  wantsFault(fault: DeliveryFault, text?: string): boolean;
}

/** A body that is read is then also copied into a reply or a write. */
export const COPIES_OF_A_BODY = 4;
const REORDER_WINDOW = 32;
/** A receive that has moved this much out of its way returns nothing, and leaves the rest to the next. */
const MAX_REMOVED_PER_RECEIVE = 1000;
const MAX_REMOVED_BYTES_PER_RECEIVE = 16 * MIB;

/**
 * What is next in line, or if reordered the last of the next few. `passesOver` is asked about each message, with
 * no delivery if its body is damaged, and must take it out of the line if it says yes.
 */
export function nextDeliveries(
  contents: Contents,
  count: number,
  isReordered: boolean,
  memory: MemoryReservation | undefined,
  passesOver: (message: Message, delivery: Delivery | undefined) => boolean,
): Delivery[] {
  const deliveries = new Map<Message, Delivery>();
  let removed = 0;
  let removedBytes = 0;
  while (removed < MAX_REMOVED_PER_RECEIVE && removedBytes < MAX_REMOVED_BYTES_PER_RECEIVE) {
    const inLine = take(contents.index.ready(), isReordered ? REORDER_WINDOW : count);
    const removedBefore = removed;
    const found: Delivery[] = [];
    for (const message of isReordered ? inLine.reverse().slice(0, count) : inLine) {
      const cost = deliveries.has(message) ? 0 : message.bodyBytes * COPIES_OF_A_BODY;
      if (memory && cost > memory.pool.freeBytes && deliveries.size + removed > 0) break;
      memory?.take(cost);
      const delivery = deliveries.get(message) ?? contents.read(message);
      if (passesOver(message, delivery) || !delivery) {
        removed++;
        removedBytes += message.bodyBytes;
      } else {
        deliveries.set(message, delivery);
        found.push(delivery);
      }
    }
    if (removed === removedBefore) return found;
  }
  return [];
}

/** Of several queues that go by priority, the one whose message is first. The receiver hears that the rest were read. */
export function queueToServe<One extends Queue>(queues: Iterable<One>, receiver: Receiver): One | undefined {
  let best: { queue: One; message: Message } | undefined;
  for (const queue of queues) {
    const [message] = queue.isPaused ? [] : queue.inState("ready");
    if (!message) receiver.noteRead(queue, []);
    else if (!best || byPriority(message, best.message) < 0) best = { queue, message };
  }
  return best?.queue;
}
