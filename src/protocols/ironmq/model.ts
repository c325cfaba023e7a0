// What IronMQ keeps in the engine. Settings have the names that they have on the wire.
import type { Engine } from "../../engine/engine";
import type { Delivery, Draft } from "../../engine/message";
import type { Namespace } from "../../engine/namespace";
import type { Queue } from "../../engine/queue";
import { rememberingLast } from "../../util/remember-last";

export type Headers = Record<string, string>;

export interface Subscriber {
  name: string;
  url: string;
  headers?: Headers;
}

export interface PushSettings {
  subscribers: Subscriber[];
  retries: number;
  retries_delay: number;
  /** Empty if there is none. */
  error_queue: string;
}

export const QUEUE_TYPES = ["pull", "unicast", "multicast"] as const;

export interface Settings {
  type: (typeof QUEUE_TYPES)[number];
  message_timeout: number;
  message_expiration: number;
  push?: PushSettings;
  dead_letter?: { queue_name: string; max_reservations: number };
}

export interface Properties {
  headers?: Headers;
  /** How many push queues have handed it on. */
  hops?: number;
}

export type IronQueue = Queue<Settings, Properties>;
export type IronQueues = Namespace<Settings, Properties>;
export type IronDelivery = Delivery<Properties>;
export type IronDraft = Draft<Properties>;

const PREFIX = "ironmq/";
const namespaceOf = rememberingLast((project) => PREFIX + project);

/** It makes the project, if that is new. */
export function queuesOf(engine: Engine, project: string): IronQueues {
  return engine.namespace(namespaceOf(project));
}

export function findQueues(engine: Engine, project: string): IronQueues | undefined {
  return engine.hasNamespace(namespaceOf(project)) ? queuesOf(engine, project) : undefined;
}

export function projectsIn(engine: Engine): string[] {
  return engine.namespaceIds().flatMap((id) => (id.startsWith(PREFIX) ? id.slice(PREFIX.length) : []));
}

export function isIronQueue(queue: Queue): queue is IronQueue {
  return queue.record.namespace.startsWith(PREFIX);
}

export function projectOf(queue: Queue): string {
  return queue.record.namespace.slice(PREFIX.length);
}
