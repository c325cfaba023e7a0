import type { Engine } from "../engine/engine";
import type { Delivery, Draft } from "../engine/message";
import type { Namespace } from "../engine/namespace";
import type { Queue } from "../engine/queue";
import type { QueuePolicy } from "../engine/store";
import { isFields } from "../util/json";
import type { Fields, Values } from "../util/schema/schema";

export interface PlannedAttributes {
  name: string;
  region: string | undefined;
  attributes: object;
}

/** For `putQueue`, where the policy does not depend on the attributes. */
export function putWithPolicy(policy?: QueuePolicy): KitAdapter["putQueue"] {
  return (queues, { name, attributes }, existing) => {
    existing?.setAttributes(attributes);
    return existing ?? queues.create(name, attributes, policy);
  };
}

/** The keys that the `previous` seed gave a value, and the `stated` one does not. */
export function removedKeys(previous: unknown, stated: unknown): string[] {
  const keysOf = (map: unknown): string[] =>
    isFields(map) ? Object.keys(map).filter((key) => (map[key] ?? undefined) !== undefined) : [];
  const kept = new Set(keysOf(stated));
  return keysOf(previous).filter((key) => !kept.has(key));
}

/**
 * What the test kit needs to know about a protocol, in terms of its own fields for queues and for messages.
 * Checks throw an error that names `place`.
 */
export interface KitAdapter<OfQueue = object, OfMessage = object> {
  operations: string[];
  receiveOperations: string[];
  /** Those that send, receive or name messages, and so have a text to match. By default all. */
  messageOperations?: string[];
  /** Those whose entries can fail one by one. */
  batchOperations?: string[];
  /** The code of the service's transient error. Without one, a transient fault drops the connection. */
  passingError?: string;
  /** The status of each error in HTTP's terms, by its code. */
  errors: Record<string, readonly [status: number, ...unknown[]]>;
  /** Whether its messages can be buried. */
  canBury?: true;
  /** Why the real service never duplicates or reorders in such a queue, or with no name in any. */
  whyNeverOutOfOrder?(queueName: string | undefined): string | undefined;

  /** What a user of this service can do about each finding. Each is a clause, to follow a colon. */
  remedies?: Partial<Record<"endless-redelivery" | "expired-unprocessed" | "empty-polling", string>>;

  /** Its id must be PROTOCOL/ACCOUNT. */
  queuesOf(engine: Engine, account: string): Namespace;
  /** Throws if no queue can have this name. */
  checkQueueName(name: string): void;
  /**
   * Checks a description, and gives the attributes that the queue would have. `alongside` gives the queues of a name
   * in the same section of a seed. What only `description.previous` states goes back to its default.
   */
  planQueue(
    queues: Namespace,
    name: string,
    description: OfQueue,
    place: string,
    alongside: (name: string) => { name: string; region?: string }[],
  ): object;
  /** Makes the queue with attributes from `planQueue`, or gives them to the `existing` one. */
  putQueue(queues: Namespace, planned: PlannedAttributes, existing: Queue | undefined): Queue;
  /** Adds this protocol's part to a message whose common part is checked. */
  draftMessage(common: Draft, description: OfMessage, queueAttributes: unknown, place: string): Draft;
  /** For a queue that has its own rules for senders. A seed ignores them. */
  sending?: {
    /** Checks the draft, and completes it. */
    prepare(queue: Queue, draft: Draft, place: string): void;
    /** False if it was dropped as a duplicate. */
    store(queue: Queue, draft: Draft): boolean;
  };
  /** What a message becomes when it is moved by hand, if not what it was. */
  prepareMove?(delivery: Delivery, source: Queue, target: Queue): Draft;

  describeQueue(queue: Queue): OfQueue;
  describeMessage(delivery: Delivery): OfMessage;
  /** Whether the text stands for bytes, and any attributes. A search and a trace ask this, even of a message that is gone. */
  describeProperties?(properties: unknown): Pick<OfMessage, keyof OfMessage & ("binary" | "attributes")>;
}

/** `previous` is what the seed of the last start said of the queue. */
export type KitAdapterFor<QueueFields extends Fields, MessageFields extends Fields> = KitAdapter<
  Partial<Values<QueueFields>> & { previous?: Partial<Values<QueueFields>> },
  Partial<Values<MessageFields>>
>;
