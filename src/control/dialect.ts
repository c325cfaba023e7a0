import type { Engine } from "../engine/engine";
import type { Ledger } from "../engine/ledger";
import type { Delivery, Draft } from "../engine/message";
import type { Namespace } from "../engine/namespace";
import type { Queue } from "../engine/queue";
import type { ControlledRealm } from "./controlled-realm";
import type { MessageDescription, Protocol, SeedQueue } from "./types";

/** A checked description of a queue. Nothing has changed until `apply` is called. */
export interface QueuePlan {
  /** For checking its messages, and the room that it takes. */
  attributes: unknown;
  apply(): Queue;
}

/** All that the control side needs to know about a protocol. Checks throw an error that names `place`. */
export interface Dialect {
  protocol: Protocol;
  operations: string[];
  receiveOperation: string;
  /** The HTTP status of each error, by its code. */
  errors: Record<string, readonly [status: number, ...unknown[]]>;
  /** Throws if no queue can have this name. */
  checkQueueName(name: string): void;
  accountsOf(realm: ControlledRealm): string[];
  queuesOf(engine: Engine, account: string): Namespace;

  /** `alongside` are all the queues in the same section of a seed. */
  planQueue(
    queues: Namespace,
    name: string,
    description: SeedQueue,
    place: string,
    alongside: { name: string; region?: string }[],
  ): QueuePlan;
  /** Adds this protocol's part to a message whose common part is checked. */
  draftMessage(
    common: Draft,
    description: MessageDescription,
    queueAttributes: unknown,
    place: string,
  ): Draft;
  /** Sends all or none, under the rules that a client of the queue is under. Returns how many were stored. */
  send(ledger: Ledger, queue: Queue, drafts: Draft[]): number;
  /** What a message becomes when it is moved by hand. */
  prepareMove(delivery: Delivery, source: Queue, target: Queue): Draft;

  describeQueue(queue: Queue): SeedQueue;
  /** The fields that only this protocol has. */
  describeMessage(delivery: Delivery): MessageDescription;
}
