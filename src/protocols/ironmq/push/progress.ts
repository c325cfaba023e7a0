// How far a message's push has got. It grows with the subscribers, so it is in memos, which count towards the storage limit.
import type { IronQueue, Subscriber } from "../model";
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

export interface PushProgress {
  /** In each round, every subscriber that still needs the message gets one try. */
  rounds: number;
  statuses: SubscriberStatus[];
}

const progressKey = (id: string): string => `push-${id}`;

export function progressOf(queue: IronQueue, id: string): PushProgress {
  return (queue.recall(progressKey(id)) as PushProgress | undefined) ?? { rounds: 0, statuses: [] };
}

export function saveProgress(queue: IronQueue, id: string, progress: PushProgress): void {
  queue.remember(progressKey(id), progress, FOREVER_MS);
}

export function forgetProgress(queue: IronQueue, id: string): void {
  queue.forget(progressKey(id));
}

export function statusOf({ statuses }: PushProgress, name: string): SubscriberStatus {
  return statuses.find((one) => one.name === name) ?? { name, status: "queued", tries: 0 };
}

/** The statuses of subscribers that have been removed are dropped. */
export function withStatus(queue: IronQueue, progress: PushProgress, status: SubscriberStatus): PushProgress {
  const { subscribers } = queue.attributes.push!;
  const statuses = subscribers.map(({ name }) => (name === status.name ? status : statusOf(progress, name)));
  return { ...progress, statuses };
}

/** Those that still need the message. */
export function pendingOf({ attributes: { type, push } }: IronQueue, progress: PushProgress): Subscriber[] {
  const pending = push!.subscribers.filter(({ name }) => statusOf(progress, name).status !== "deleted");
  return type === "unicast" && pending.length < push!.subscribers.length ? [] : pending;
}

export function hasTriesLeft(queue: IronQueue, { rounds }: PushProgress): boolean {
  return rounds <= queue.attributes.push!.retries;
}
