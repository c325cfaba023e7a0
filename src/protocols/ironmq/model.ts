// What IronMQ keeps in the engine. Settings have the names that they have in the API.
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

export interface PushProperties {
  headers?: Headers;
  /** How many push queues have handed it on. */
  hops?: number;
}

export type IronQueue = Queue<Settings, PushProperties>;
export type IronQueues = Namespace<Settings, PushProperties>;
export type IronDelivery = Delivery<PushProperties>;
export type IronDraft = Draft<PushProperties>;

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
