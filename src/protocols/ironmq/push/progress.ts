// How far a message's push has got. It grows with the subscribers, so it is in memos, which the ledger counts.
import type { Engine } from "../../../engine/engine";
import { PUSH } from "../limits";
import type { IronDelivery, IronQueue, Subscriber } from "../model";
import { FOREVER_MS } from "../posting";

export interface SubscriberStatus {
  name: string;
  /** "reserved" is after a 202, and "deleted" is done. */
  status: "queued" | "reserved" | "retrying" | "deleted" | "error";
  tries: number;
  code?: number;
  msg?: string;
  triedAt?: number;
}

export interface Progress {
  /** In each round, every subscriber that still needs the message gets one try. */
  rounds: number;
  statuses: SubscriberStatus[];
}

/** What can still be read of a message that has left its push queue. */
interface PushRecord {
  message: { id: string; body: string; reserved_count: number };
  progress: Progress;
}

const progressKey = (id: string): string => `push-${id}`;
/** Ids count up, so a new record replaces an old one and their number is bounded. */
const recordKey = (id: string): string => `pushed-${Number(id.slice(-9)) % PUSH.maxRecords}`;

export function progressOf(queue: IronQueue, id: string): Progress {
  return (queue.recall(progressKey(id)) as Progress | undefined) ?? { rounds: 0, statuses: [] };
}

export function saveProgress(queue: IronQueue, id: string, progress: Progress): void {
  queue.remember(progressKey(id), progress, FOREVER_MS);
}

export function forgetProgress(queue: IronQueue, id: string): void {
  queue.forget(progressKey(id));
}

export function statusOf({ statuses }: Progress, name: string): SubscriberStatus {
  return statuses.find((one) => one.name === name) ?? { name, status: "queued", tries: 0 };
}

/** The statuses of subscribers that have been removed are dropped. */
export function withStatus(queue: IronQueue, progress: Progress, status: SubscriberStatus): Progress {
  const { subscribers } = queue.attributes.push!;
  const statuses = subscribers.map(({ name }) => (name === status.name ? status : statusOf(progress, name)));
  return { ...progress, statuses };
}

/** Those that still need the message. */
export function pendingOf({ attributes: { type, push } }: IronQueue, progress: Progress): Subscriber[] {
  const pending = push!.subscribers.filter(({ name }) => statusOf(progress, name).status !== "deleted");
  return type === "unicast" && pending.length < push!.subscribers.length ? [] : pending;
}

export function hasTriesLeft(queue: IronQueue, { rounds }: Progress): boolean {
  return rounds <= queue.attributes.push!.retries;
}

export function recordOf(queue: IronQueue, id: string): PushRecord | undefined {
  const record = queue.recall(recordKey(id)) as PushRecord | undefined;
  return record?.message.id === id ? record : undefined;
}

/** Until the message would have expired. Records must not crowd out messages, so a half-full store keeps none. */
export function keepRecord(
  engine: Engine,
  queue: IronQueue,
  { message, body }: IronDelivery,
  progress: Progress,
): void {
  const { freeBytes, limitBytes } = engine.ledger.budget.stored;
  if (freeBytes < limitBytes / 2) return;
  const record: PushRecord = {
    message: { id: message.id, body: body.text, reserved_count: message.dequeueCount },
    progress,
  };
  queue.remember(recordKey(message.id), record, queue.expiryOf(message) - engine.clock.now());
}
