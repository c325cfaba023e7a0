import { v4 as uuid } from "uuid";
import type { LogSink } from "../support/log";
import type { Alarm, Clock } from "./clock";
import type { Ledger } from "./ledger";
import { type Body, type Counts, type Delivery, type Message, sizeOf } from "./message";
import { MessageIndex } from "./message-index";
import type { QueueRecord, Store } from "./store";

export type ArrivalListener = (queue: Queue, delivery: Delivery) => void;

export interface EngineContext {
  readonly log: LogSink | undefined;
  readonly arrivalListeners: ReadonlySet<ArrivalListener>;
  readonly clock: Clock;
  readonly store: Store;
  readonly ledger: Ledger;
}

export interface SendOptions {
  delayMs?: number;
  /** From the time of insertion. Infinity, the default, for a message that never expires. */
  ttlMs?: number;
  /** These give it a past, for seeds and for moves between queues. */
  id?: string;
  ageMs?: number;
  dequeueCount?: number;
}

/** Ways to misbehave as a real service may, for testing a consumer. */
export interface Mischief {
  /** The messages are delivered once more, even if they are acknowledged first. */
  duplicate?: boolean;
  /** The newest of the messages that are next in line come first. */
  reorder?: boolean;
}

const REORDER_WINDOW = 32;

/** How many due messages the background deals with before it lets requests and the disk catch up. */
const MESSAGES_PER_SLICE = 2000;

/**
 * Every method decides in one synchronous step, so two callers cannot both get a message.
 * A caller must await the engine's `written()` before it tells anyone the outcome.
 */
export class Queue<Attributes = unknown, Properties = unknown> {
  /** Messages since this process loaded the queue. */
  readonly activity = { sent: 0, received: 0, deleted: 0 };
  private index = new MessageIndex();
  private owedDuplicates: WeakSet<Message> | undefined;
  private alarm: Alarm | undefined;

  constructor(
    private readonly context: EngineContext,
    private record: QueueRecord<Attributes>,
  ) {
    context.ledger.countQueues(1, jsonBytes(record.attributes));
  }

  get name(): string {
    return this.record.name;
  }

  get attributes(): Readonly<Attributes> {
    return this.record.attributes;
  }

  /** Differs after any change to the messages. */
  get revision(): string {
    return `${this.record.generation}.${this.index.changes}`;
  }

  setAttributes(attributes: Attributes): void {
    const growth = jsonBytes(attributes) - jsonBytes(this.record.attributes);
    this.context.ledger.requireRoom({ attributeBytes: growth });
    this.context.ledger.countQueues(0, growth);
    this.saveRecord({ attributes });
  }

  counts(): Counts {
    this.catchUp();
    return { ...this.index.counts };
  }

  find(id: string): Readonly<Message> | undefined {
    this.catchUp();
    return this.index.get(id);
  }

  expiryOf(message: Message): number {
    return message.expiresAt;
  }

  /** In order of arrival, hidden ones too. The queue must not change while this is being read. */
  arrivedAfter(sequence: number): Iterable<Readonly<Message>> {
    this.catchUp();
    return this.index.arrivedAfter(sequence);
  }

  /** A message whose body has been damaged on disk is left out, and removed so that it cannot block the queue. */
  read(messages: Message[]): Delivery<Properties>[] {
    const deliveries: Delivery<Properties>[] = [];
    for (const message of messages) {
      const body = this.context.store.readBody(this.record.generation, message) as
        Body<Properties> | undefined;
      if (body) deliveries.push({ message, body });
      else this.discardDamaged(message);
    }
    return deliveries;
  }

  send(body: Body<Properties>, options: SendOptions = {}): Readonly<Message> {
    this.context.ledger.requireRoom({ messages: 1, bodyBytes: sizeOf(body) });
    return this.insert(body, options);
  }

  /** Both queues change in one step, so that a kill leaves the message in exactly one of them. */
  moveTo(
    target: Queue<unknown, Properties>,
    { message, body }: Delivery<Properties>,
    changes: SendOptions,
  ): void {
    const { id, dequeueCount, insertedAt, expiresAt } = message;
    const ageMs = this.context.clock.now() - insertedAt;
    this.delete(message);
    target.insert(body, { id, dequeueCount, ageMs, ttlMs: expiresAt - insertedAt, ...changes });
  }

  peek(count: number): Delivery<Properties>[] {
    this.catchUp();
    return this.read(this.index.nextReady(count));
  }

  /** Leases up to `count` messages, all under one token. */
  receive(count: number, leaseMs: number, { duplicate, reorder }: Mischief = {}): Delivery<Properties>[] {
    this.catchUp();
    const chosen = reorder
      ? this.index.nextReady(REORDER_WINDOW).reverse().slice(0, count)
      : this.index.nextReady(count);
    const deliveries = this.read(chosen);
    const token = this.context.ledger.nextSerial();
    for (const delivery of deliveries) {
      const message = Object.assign(delivery.message, {
        token,
        dequeueCount: delivery.message.dequeueCount + 1,
      });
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
    const previousVisibleAt = message.visibleAt;
    const visibleAt = this.context.clock.now() + leaseMs;
    this.index.change(message, { visibleAt, state: leaseMs > 0 ? "leased" : "ready" });
    this.context.store.saveMessage(this.record.generation, message, previousVisibleAt);
    if (leaseMs > 0) this.wakeBy(visibleAt);
  }

  /** Starts a new lease under a new token, and replaces the body if one is given. */
  update(message: Message, leaseMs: number, body?: Body<Properties>): void {
    const { ledger, store } = this.context;
    if (body) {
      const bodyBytes = sizeOf(body);
      ledger.requireRoom({ bodyBytes: bodyBytes - message.bodyBytes });
      ledger.countMessages(0, bodyBytes - message.bodyBytes);
      this.index.change(message, { bodyBytes });
      store.saveBody(this.record.generation, message, body);
    }
    message.token = ledger.nextSerial();
    this.lease(message, leaseMs);
  }

  /** A consumer is done with it. */
  acknowledge(message: Message): void {
    if (this.owedDuplicates?.delete(message)) return this.lease(message, 0);
    this.delete(message);
    this.activity.deleted++;
  }

  delete(message: Message): void {
    this.index.remove(message);
    this.context.ledger.countMessages(-1, -message.bodyBytes);
    this.context.store.deleteMessage(this.record.generation, message);
  }

  clear(): void {
    this.retireMessages();
    this.saveRecord({ generation: this.context.ledger.nextSerial() });
  }

  /** For the namespace, which deletes queues. */
  destroy(): void {
    this.retireMessages();
    this.context.ledger.countQueues(-1, -jsonBytes(this.record.attributes));
    this.context.store.deleteQueue(this.record);
  }

  /** Takes a message that is stored already. */
  admit(message: Message): void {
    this.index.add(message);
    this.context.ledger.countMessages(1, message.bodyBytes);
    this.wakeBy(
      message.state === "ready" ? message.expiresAt : Math.min(message.visibleAt, message.expiresAt),
    );
  }

  /** When a message will next appear or expire; Infinity if none will. */
  nextEventAt(): number {
    const { index } = this;
    return Math.min(index.nextToAppear()?.visibleAt ?? Infinity, index.nextToExpire()?.expiresAt ?? Infinity);
  }

  cancelAlarm(): void {
    this.context.clock.cancel(this.alarm);
    this.alarm = undefined;
  }

  private insert(body: Body<Properties>, options: SendOptions): Message {
    const { clock, ledger, store, arrivalListeners } = this.context;
    const { delayMs = 0, ttlMs = Infinity, ageMs = 0, dequeueCount = 0 } = options;
    const now = clock.now();
    const sequence = ledger.nextSerial();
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
    };
    store.saveBody(this.record.generation, message, body);
    store.saveMessage(this.record.generation, message);
    this.admit(message);
    this.activity.sent++;
    for (const listener of arrivalListeners) listener(this, { message, body });
    return message;
  }

  private discardDamaged(message: Message): void {
    this.context.log?.(
      "warning",
      `Message ${message.id} of queue ${this.name} is damaged in the data folder, and is dropped.`,
    );
    this.delete(message);
  }

  private saveRecord(changes: Partial<QueueRecord<Attributes>>): void {
    this.record = { ...this.record, ...changes };
    this.context.store.saveQueue(this.record);
  }

  private retireMessages(): void {
    this.cancelAlarm();
    this.context.ledger.countMessages(-this.index.size, -this.index.bodyBytes);
    this.context.store.retire(this.record.generation);
    this.index = new MessageIndex();
  }

  /** Expires and reveals the messages that are due. The alarm does this too, but may be a moment late. */
  private catchUp(limit = Infinity): void {
    const now = this.context.clock.now();
    if (now < (this.alarm?.time ?? Infinity)) return;
    for (let done = 0; done < limit; done++) {
      const expiring = this.index.nextToExpire();
      const appearing = this.index.nextToAppear();
      if (expiring && expiring.expiresAt <= now) this.delete(expiring);
      // Not written: a stored message whose time has come is loaded as ready.
      else if (appearing && appearing.visibleAt <= now) this.index.change(appearing, { state: "ready" });
      else return;
    }
  }

  /** An alarm that turns out to be early does no harm, so it is only ever moved forward. */
  private wakeBy(time: number): void {
    if (time >= (this.alarm?.time ?? Infinity)) return;
    this.cancelAlarm();
    this.alarm = this.context.clock.setAlarm(time, () => this.wake());
  }

  private async wake(): Promise<void> {
    this.catchUp(MESSAGES_PER_SLICE);
    this.alarm = undefined;
    const next = this.nextEventAt();
    this.wakeBy(next);
    // The engine hears of a failed write from the store.
    if (next <= this.context.clock.now()) await this.context.store.written().catch(() => {});
  }
}

export function jsonBytes(value: unknown): number {
  return JSON.stringify(value).length;
}
