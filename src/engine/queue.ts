import { v4 as uuid } from "uuid";
import type { Alarm, Clock } from "./clock";
import type { Ledger } from "./ledger";
import { type Body, type Counts, type Delivery, type Message, sizeOf } from "./message";
import { MessageIndex } from "./message-index";
import type { QueueRecord, Store } from "./store";

export interface EngineContext {
  readonly clock: Clock;
  readonly store: Store;
  readonly ledger: Ledger;
}

export interface SendOptions {
  delayMs?: number;
  /** Infinity, the default, for a message that never expires. */
  ttlMs?: number;
}

/** How many due messages the background deals with before it lets requests and the disk catch up. */
const MESSAGES_PER_SLICE = 2000;

/**
 * Every method decides in one synchronous step, so two callers cannot both get a message.
 * A caller must await the engine's `written()` before it tells anyone the outcome.
 */
export class Queue<Attributes = unknown, Properties = unknown> {
  private index = new MessageIndex();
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

  setAttributes(attributes: Attributes): void {
    const growth = jsonBytes(attributes) - jsonBytes(this.record.attributes);
    this.context.ledger.requireRoomForQueues(0, growth);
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

  send(body: Body<Properties>, { delayMs = 0, ttlMs = Infinity }: SendOptions = {}): Readonly<Message> {
    const { clock, ledger, store } = this.context;
    const bodyBytes = sizeOf(body);
    ledger.requireRoomForMessages(1, bodyBytes);
    const now = clock.now();
    const sequence = ledger.nextSerial();
    const message: Message = {
      // A fresh UUID is a rope of small strings. Lower-casing flattens it, which halves an entry's memory.
      id: uuid().toLowerCase(),
      sequence,
      insertedAt: now,
      expiresAt: now + ttlMs,
      visibleAt: now + delayMs,
      state: delayMs > 0 ? "delayed" : "ready",
      dequeueCount: 0,
      token: sequence,
      bodyBytes,
    };
    store.saveBody(this.record.generation, message, body);
    store.saveMessage(this.record.generation, message);
    this.admit(message);
    return message;
  }

  peek(count: number): Delivery<Properties>[] {
    this.catchUp();
    return this.index.nextReady(count).map((message) => this.read(message));
  }

  /** Leases up to `count` messages, all under one token. */
  receive(count: number, leaseMs: number): Delivery<Properties>[] {
    const deliveries = this.peek(count);
    const token = this.context.ledger.nextSerial();
    for (const { message } of deliveries) {
      this.lease(Object.assign(message, { token, dequeueCount: message.dequeueCount + 1 }), leaseMs);
    }
    return deliveries;
  }

  /** Starts a new lease under a new token, and replaces the body if one is given. */
  update(message: Message, leaseMs: number, body?: Body<Properties>): void {
    const { ledger, store } = this.context;
    if (body) {
      const bodyBytes = sizeOf(body);
      ledger.requireRoomForMessages(0, bodyBytes - message.bodyBytes);
      ledger.countMessages(0, bodyBytes - message.bodyBytes);
      this.index.change(message, { bodyBytes });
      store.saveBody(this.record.generation, message, body);
    }
    message.token = ledger.nextSerial();
    this.lease(message, leaseMs);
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

  private read(message: Message): Delivery<Properties> {
    return {
      message,
      body: this.context.store.readBody(this.record.generation, message) as Body<Properties>,
    };
  }

  private lease(message: Message, leaseMs: number): void {
    const previousVisibleAt = message.visibleAt;
    const visibleAt = this.context.clock.now() + leaseMs;
    this.index.change(message, { visibleAt, state: leaseMs > 0 ? "leased" : "ready" });
    this.context.store.saveMessage(this.record.generation, message, previousVisibleAt);
    if (leaseMs > 0) this.wakeBy(visibleAt);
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
