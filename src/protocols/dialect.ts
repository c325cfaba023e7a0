import type { Engine } from "../engine/engine";
import type { Ledger } from "../engine/ledger";
import type { Delivery, Draft } from "../engine/message";
import type { Namespace } from "../engine/namespace";
import type { Queue } from "../engine/queue";

/** A checked description of a queue. Nothing has changed until `apply` is called. */
export interface QueuePlan {
  /** For checking its messages, and the room that it takes. */
  attributes: unknown;
  apply(): Queue;
}

/**
 * What the test kit needs to know about a protocol, in terms of its own fields for queues and for messages.
 * Checks throw an error that names `place`.
 */
export interface Dialect<OfQueue = object, OfMessage = object> {
  operations: string[];
  receiveOperations: string[];
  /** Those that send, receive or name messages, and so have a text to match. By default all. */
  messageOperations?: string[];
  /** Those whose entries can fail one by one. */
  batchOperations?: string[];
  /** What the service answers when it is briefly unwell. Without one, it drops the connection. */
  passingError?: string;
  /** The status of each error in HTTP's terms, by its code. */
  errors: Record<string, readonly [status: number, ...unknown[]]>;
  /** Whether its messages can be buried. */
  canBury?: true;
  /** Why the real service never duplicates or reorders in such a queue, or with no name in any. */
  whyNeverOutOfOrder?(queueName: string | undefined): string | undefined;

  /** Its id must be PROTOCOL/ACCOUNT. */
  queuesOf(engine: Engine, account: string): Namespace;
  /** Throws if no queue can have this name. */
  checkQueueName(name: string): void;
  /** `alongside` are all the queues in the same section of a seed. */
  planQueue(
    queues: Namespace,
    name: string,
    description: OfQueue,
    place: string,
    alongside: { name: string; region?: string }[],
  ): QueuePlan;
  /** Adds this protocol's part to a message whose common part is checked. */
  draftMessage(common: Draft, description: OfMessage, queueAttributes: unknown, place: string): Draft;
  /** For a queue with rules of its own for senders. It sends all or none, and returns how many were stored. */
  send?(ledger: Ledger, queue: Queue, drafts: Draft[]): number;
  /** What a message becomes when it is moved by hand, if not what it was. */
  prepareMove?(delivery: Delivery, source: Queue, target: Queue): Draft;

  describeQueue(queue: Queue): OfQueue;
  describeMessage(delivery: Delivery): OfMessage;
}
