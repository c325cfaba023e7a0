import { MIB } from "../util/units";
import type { MemoryReservation } from "./budget";
import type { Contents } from "./contents";
import type { Delivery, Message } from "./message";
import { byPriority } from "./ordering";
import { take } from "./sorted";

export type DeliveryFault = "duplicate" | "reorder";

/** The request that a receive is for. */
export interface Receiver<Queue> {
  /** The bodies are counted against this. A receive returns fewer messages when memory is short. */
  readonly memory: MemoryReservation;
  /** Called with the messages found, if any, before they are leased. It may throw. */
  noteRead(queue: Queue, deliveries: Delivery[]): void;
  /** Asked only when it would make a difference, and for a duplicate about each message. */
  wantsFault(fault: DeliveryFault, text?: string): boolean;
}

/** A body that is read is then also copied into a reply or a write. */
export const COPIES_OF_A_BODY = 4;
const REORDER_WINDOW = 32;
/** A receive that has diverted this much returns nothing, and leaves the rest to the next. */
const MAX_REMOVED_PER_RECEIVE = 1000;
const MAX_REMOVED_BYTES_PER_RECEIVE = 16 * MIB;

/**
 * The next messages to deliver, or if reordered the last of the next few. `divert` is called for each, with no
 * delivery if its body is damaged, and returns true if it has taken the message out of the ready ones.
 */
export function nextDeliveries(
  contents: Contents,
  count: number,
  isReordered: boolean,
  memory: MemoryReservation | undefined,
  divert: (message: Message, delivery: Delivery | undefined) => boolean,
): Delivery[] {
  const deliveries = new Map<Message, Delivery>();
  let removed = 0;
  let removedBytes = 0;
  while (removed < MAX_REMOVED_PER_RECEIVE && removedBytes < MAX_REMOVED_BYTES_PER_RECEIVE) {
    const candidates = take(contents.index.ready(), isReordered ? REORDER_WINDOW : count);
    const removedBefore = removed;
    const found: Delivery[] = [];
    for (const message of isReordered ? candidates.reverse().slice(0, count) : candidates) {
      const cost = deliveries.has(message) ? 0 : message.bodyBytes * COPIES_OF_A_BODY;
      if (memory && cost > memory.pool.freeBytes && deliveries.size + removed > 0) break;
      memory?.take(cost);
      const delivery = deliveries.get(message) ?? contents.read(message);
      if (divert(message, delivery) || !delivery) {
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

interface PriorityQueue {
  readonly isPaused: boolean;
  inState(state: "ready"): Iterable<Message>;
}

/** The queue whose first message has the best priority. The receiver is told of each queue that had none. */
export function queueToServe<Queue extends PriorityQueue>(
  queues: Iterable<Queue>,
  receiver: Receiver<NoInfer<Queue>>,
): Queue | undefined {
  let best: { queue: Queue; message: Message } | undefined;
  for (const queue of queues) {
    const [message] = queue.isPaused ? [] : queue.inState("ready");
    if (!message) receiver.noteRead(queue, []);
    else if (!best || byPriority(message, best.message) < 0) best = { queue, message };
  }
  return best?.queue;
}
