import { v4 as uuid } from "uuid";
import { MIB } from "../support/units";
import { Contents, type ContentsContext } from "./contents";
import { type Body, type Counts, type Delivery, type Message, type SendOptions, sizeOf } from "./message";
import type { QueuePolicy, QueueRecord } from "./store";
import { Waiters } from "./waiters";

export type ArrivalListener = (queue: Queue, delivery: Delivery) => void;

export interface EngineContext extends ContentsContext {
  readonly arrivalListeners: ReadonlySet<ArrivalListener>;
}

/** Ways to misbehave as a real service may, for testing a consumer. */
export interface Mischief {
  /** The messages are delivered once more, even if they are acknowledged first. */
  duplicate?: boolean;
  /** The newest of the messages that are next in line come first. */
  reorder?: boolean;
}

const REORDER_WINDOW = 32;
/** A receive that has moved this much to the dead-letter queue returns nothing, and leaves the rest to the next. */
const MAX_DEAD_LETTERS_PER_RECEIVE = 1000;
const MAX_DEAD_LETTER_BYTES_PER_RECEIVE = 16 * MIB;

/**
 * Every method decides in one synchronous step, so two callers cannot both get a message.
 * A caller must await the engine's `written()` before it tells anyone the outcome.
 */
export class Queue<Attributes = unknown, Properties = unknown> {
  /** Messages since this process loaded the queue. */
  readonly activity = { sent: 0, received: 0, deleted: 0 };
  readonly waiters = new Waiters();
  /** For the engine, which loads and stops it. */
  contents: Contents;
  private owedDuplicates: WeakSet<Message> | undefined;

  constructor(
    private readonly context: EngineContext,
    private readonly siblings: { get(name: string): Queue<Attributes, Properties> | undefined },
    private record: QueueRecord<Attributes>,
  ) {
    this.contents = new Contents(context, record, this.waiters);
    context.ledger.record(context.ledger.costOfQueue(record.attributes), { queues: 1 });
  }

  get name(): string {
    return this.record.name;
  }

  get createdAt(): number {
    return this.record.createdAt;
  }

  get attributes(): Readonly<Attributes> {
    return this.record.attributes;
  }

  get policy(): Readonly<QueuePolicy> {
    return this.record.policy;
  }

  /** Differs after any change to the messages. */
  get revision(): string {
    return `${this.record.generation}.${this.contents.index.changes}`;
  }

  /** The policy's ordering must stay as it is. */
  setAttributes(attributes: Attributes, policy = this.record.policy): void {
    const { ledger } = this.context;
    const growth = ledger.costOfQueue(attributes) - ledger.costOfQueue(this.record.attributes);
    // Slight growth is let through, so that a full store can still record progress in emptying itself.
    if (growth > 1200) ledger.requireRoom(growth);
    ledger.record(growth);
    this.current.setRetention(policy.retentionMs ?? Infinity);
    this.saveRecord({ attributes, policy });
  }

  counts(): Counts {
    return { ...this.current.index.counts };
  }

  find(id: string): Readonly<Message> | undefined {
    return this.current.index.get(id);
  }

  expiryOf(message: Message): number {
    return this.contents.expiryOf(message);
  }

  /** In order of arrival, hidden ones too. The queue must not change while this is being read. */
  arrivedAfter(sequence: number): Iterable<Readonly<Message>> {
    return this.current.index.arrivedAfter(sequence);
  }

  read(messages: Message[]): Delivery<Properties>[] {
    return this.contents.read(messages) as Delivery<Properties>[];
  }

  peek(count: number): Delivery<Properties>[] {
    return this.read(this.current.index.nextReady(count));
  }

  send(body: Body<Properties>, options: SendOptions = {}): Readonly<Message> {
    const { ledger } = this.context;
    ledger.requireRoom(ledger.costOfMessage({ bodyBytes: sizeOf(body), group: options.group }));
    return this.insert(body, options);
  }

  /** Both queues change in one step, so that a kill leaves the message in exactly one of them. */
  moveTo(
    target: Queue<unknown, Properties>,
    { message, body }: Delivery<Properties>,
    changes: SendOptions,
  ): void {
    const { id, group, dequeueCount, firstReceivedAt, insertedAt, expiresAt } = message;
    const ageMs = this.context.clock.now() - insertedAt;
    this.delete(message);
    const past = { id, group, dequeueCount, firstReceivedAt, ageMs, ttlMs: expiresAt - insertedAt };
    target.insert(body, { ...past, ...changes }, insertedAt + ageMs);
  }

  /** Leases up to `count` messages, all under one token. */
  receive(count: number, leaseMs: number, { duplicate, reorder }: Mischief = {}): Delivery<Properties>[] {
    const next = this.nextDeliverable(reorder ? REORDER_WINDOW : count);
    const deliveries = this.read(reorder ? next.reverse().slice(0, count) : next);
    const token = this.context.ledger.nextSerial();
    for (const delivery of deliveries) {
      const message: Message = delivery.message;
      message.token = token;
      message.dequeueCount++;
      message.firstReceivedAt ??= this.context.clock.now();
      this.lease(message, leaseMs);
      this.owedDuplicates?.delete(message);
      if (!duplicate) continue;
      delivery.message = { ...message };
      (this.owedDuplicates ??= new WeakSet()).add(message);
      this.lease(message, 0);
    }
    this.activity.received += deliveries.length;
    return deliveries;
  }

  /** Hides it for `leaseMs` from now, or with 0 makes it ready. Its token still holds. */
  lease(message: Message, leaseMs: number): void {
    this.contents.lease(message, leaseMs);
  }

  /** Starts a new lease under a new token, and replaces the body if one is given. */
  update(message: Message, leaseMs: number, body?: Body<Properties>): void {
    if (body) this.contents.replaceBody(message, body);
    message.token = this.context.ledger.nextSerial();
    this.lease(message, leaseMs);
  }

  /** A consumer is done with it. */
  acknowledge(message: Message): void {
    if (this.owedDuplicates?.delete(message)) return this.lease(message, 0);
    this.delete(message);
    this.activity.deleted++;
  }

  delete(message: Message): void {
    this.contents.delete(message);
  }

  /** Keeps `value` under `key` for a while, or until the queue is cleared. */
  remember(key: string, value: unknown, durationMs: number): void {
    this.contents.remember({ key, value, expiresAt: this.context.clock.now() + durationMs });
  }

  recall(key: string): unknown {
    return this.current.recall(key)?.value;
  }

  clear(): void {
    this.contents.retire();
    this.saveRecord({ generation: this.context.ledger.nextSerial() });
    this.contents = new Contents(this.context, this.record, this.waiters);
  }

  /** For the namespace, which deletes queues. */
  destroy(): void {
    this.contents.retire();
    this.context.ledger.record(-this.context.ledger.costOfQueue(this.record.attributes), { queues: -1 });
    this.context.store.deleteQueue(this.record);
    this.waiters.signal();
  }

  /** The contents as of this moment. */
  private get current(): Contents {
    this.contents.catchUp();
    return this.contents;
  }

  /** What is next in line, once those that have had all their receives have gone to the dead-letter queue. */
  private nextDeliverable(count: number): Message[] {
    const { index } = this.current;
    const { deadLetter } = this.record.policy;
    const target = deadLetter && this.siblings.get(deadLetter.queue);
    let [moved, movedBytes] = [0, 0];
    while (moved < MAX_DEAD_LETTERS_PER_RECEIVE && movedBytes < MAX_DEAD_LETTER_BYTES_PER_RECEIVE) {
      const next = index.nextReady(count);
      const spent = target ? next.filter((message) => message.dequeueCount >= deadLetter.maxReceives) : [];
      if (!target || spent.length === 0) return next;
      for (const { message, body } of this.read(spent)) {
        this.moveTo(
          target,
          { message, body: { ...body, origin: this.name } },
          deadLetter.restartsAge ? { ageMs: 0 } : {},
        );
        [moved, movedBytes] = [moved + 1, movedBytes + message.bodyBytes];
      }
    }
    return [];
  }

  private insert(body: Body<Properties>, options: SendOptions, now = this.context.clock.now()): Message {
    const { delayMs = 0, ttlMs = Infinity, ageMs = 0, dequeueCount = 0, group, firstReceivedAt } = options;
    const sequence = this.context.ledger.nextSerial();
    const message: Message = {
      // A fresh UUID is a rope of small strings. Lower-casing flattens it, which halves an entry's memory.
      id: options.id ?? uuid().toLowerCase(),
      sequence,
      insertedAt: now - ageMs,
      expiresAt: now - ageMs + ttlMs,
      visibleAt: now + delayMs,
      state: delayMs > 0 ? "delayed" : "ready",
      dequeueCount,
      token: sequence,
      bodyBytes: sizeOf(body),
      firstReceivedAt,
      group,
    };
    this.contents.insert(message, body);
    this.activity.sent++;
    for (const listener of this.context.arrivalListeners) listener(this, { message, body });
    return message;
  }

  private saveRecord(changes: Partial<QueueRecord<Attributes>>): void {
    this.record = { ...this.record, ...changes };
    this.context.store.saveQueue(this.record);
  }
}
