import { v4 as uuid } from "uuid";
import { MIB } from "../support/units";
import type { Hold } from "./budget";
import { Contents, type ContentsContext } from "./contents";
import type { Events, MessageEvent, MessageEventType, QueueEvent } from "./events";
import { type Body, type Counts, type Delivery, type Message, type SendOptions, sizeOf } from "./message";
import { take } from "./sorted";
import type { QueuePolicy, QueueRecord } from "./store";
import { Waiters } from "./waiters";

export interface EngineContext extends ContentsContext {
  readonly events: Events;
}

/** The request that a receive is for. */
export interface Receiver {
  /** Pays for the bodies. A receive returns fewer messages when memory is short. */
  readonly hold: Hold;
  /** Asked only when it would make a difference. */
  wantsFault(fault: "duplicate" | "reorder"): boolean;
}

interface Siblings<Attributes, Properties> {
  get(name: string, region?: string): Queue<Attributes, Properties> | undefined;
}

const REORDER_WINDOW = 32;
/** A receive that has moved this much out of its way returns nothing, and leaves the rest to the next. */
const MAX_REMOVED_PER_RECEIVE = 1000;
const MAX_REMOVED_BYTES_PER_RECEIVE = 16 * MIB;
/** A body that is read is then also copied into a reply or a write. */
const COPIES_OF_A_BODY = 4;
/** So that a full store can still record its progress in emptying itself. */
const UNCHECKED_GROWTH_BYTES = 1200;

/**
 * Every method decides in one synchronous step, so two callers cannot both get a message.
 * A caller must await the engine's `written()` before it tells anyone the outcome.
 */
export class Queue<Attributes = unknown, Properties = unknown> {
  readonly name: string;
  readonly region: string | undefined;
  readonly createdAt: number;
  readonly waiters = new Waiters();
  /** For the engine, which loads and stops it. */
  contents: Contents;

  constructor(
    private readonly context: EngineContext,
    private readonly siblings: Siblings<Attributes, Properties>,
    public record: Readonly<QueueRecord<Attributes>>,
  ) {
    this.name = record.name;
    this.region = record.region;
    this.createdAt = record.createdAt;
    this.contents = this.newContents();
    context.ledger.record(context.ledger.costOfQueue(record.attributes), { queues: 1 });
  }

  get attributes(): Readonly<Attributes> {
    return this.record.attributes;
  }

  get policy(): Readonly<QueuePolicy> {
    return this.record.policy;
  }

  /** Undefined if it has none, or that has been deleted. */
  get deadLetterQueue(): Queue<Attributes, Properties> | undefined {
    const { deadLetter } = this.policy;
    return deadLetter && this.siblings.get(deadLetter.queue, deadLetter.region);
  }

  /** Whether a ready message waits behind a hidden one of its group. It holds only when none can be delivered. */
  get isHeldBack(): boolean {
    const { ready, delayed, leased } = this.counts();
    return this.policy.ordering === "group" && ready > 0 && delayed + leased > 0;
  }

  /** Differs after any change to the messages. */
  get revision(): string {
    return `${this.record.generation}.${this.contents.index.changes}`;
  }

  /** The policy's ordering must stay as it is. */
  setAttributes(attributes: Attributes, policy = this.record.policy): void {
    const { ledger } = this.context;
    const growth = ledger.costOfQueue(attributes) - ledger.costOfQueue(this.record.attributes);
    if (growth > UNCHECKED_GROWTH_BYTES) ledger.requireRoom(growth);
    ledger.record(growth);
    this.current.setRetention(policy.retentionMs ?? Infinity);
    this.saveRecord({ attributes, policy }, "queue-changed");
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

  /** Hidden ones too. Sent to an empty queue in this order, they would be delivered as they will be here. */
  inDeliveryOrder(): Readonly<Message>[] {
    return this.current.index.inDeliveryOrder();
  }

  /** The messages must be in the queue. One whose body is damaged is left out. */
  read(messages: Iterable<Message>, count = Infinity): Delivery<Properties>[] {
    const deliveries: Delivery[] = [];
    for (const message of messages) {
      const delivery = this.contents.read(message);
      if (delivery && deliveries.push(delivery) === count) break;
    }
    return deliveries as Delivery<Properties>[];
  }

  /** The same, for a request that must have room for all of them. */
  readFor(hold: Hold, messages: Message[]): Delivery<Properties>[] {
    for (const { bodyBytes } of messages) hold.take(bodyBytes * COPIES_OF_A_BODY);
    return this.read(messages);
  }

  peek(count: number): Delivery<Properties>[] {
    return this.read(this.current.index.ready(), count);
  }

  send(body: Body<Properties>, options: SendOptions = {}): Readonly<Message> {
    const { ledger } = this.context;
    ledger.requireRoom(ledger.costOfMessage({ bodyBytes: sizeOf(body), group: options.group }));
    const message = this.insert(body, options);
    this.announce("sent", message, { body });
    return message;
  }

  /** Both queues change in one step, so that a kill leaves the message in exactly one of them. */
  moveTo(
    target: Queue<unknown, Properties>,
    { message, body }: Delivery<Properties>,
    changes: SendOptions,
    type: "moved" | "dead-lettered" = "moved",
  ): void {
    const { insertedAt, expiresAt } = message;
    const ageMs = this.context.clock.now() - insertedAt;
    this.contents.delete(message);
    this.waiters.signal();
    const options = { ...message, ageMs, ttlMs: expiresAt - insertedAt, ...changes };
    target.announce(type, target.insert(body, options, insertedAt + ageMs), { body, from: this });
  }

  /** Leases up to `count` messages, all under one token. */
  receive(count: number, leaseMs: number, receiver?: Receiver): Delivery<Properties>[] {
    const { clock, ledger, duplicates } = this.context;
    // A queue that keeps groups in order promises that neither fault happens.
    const faults = this.policy.ordering === "group" ? undefined : receiver;
    const reorders = this.current.index.counts.ready > 1 && faults?.wantsFault("reorder");
    const deliveries = this.nextDeliveries(count, reorders ? REORDER_WINDOW : undefined, receiver?.hold);
    const repeats =
      deliveries.some(({ message }) => duplicates.isFresh(message)) && faults?.wantsFault("duplicate");
    const token = ledger.nextSerial();
    for (const delivery of deliveries) {
      const message: Message = delivery.message;
      message.dequeueCount++;
      message.firstReceivedAt ??= clock.now();
      this.contents.serveGroup(message, token);
      this.hide(message, leaseMs, token);
      duplicates.noteDelivered(message);
      this.announce("received", message, { body: delivery.body });
      delivery.message = { ...message };
      if (repeats && duplicates.isFresh(message)) {
        duplicates.owe(message);
        this.lease(message, 0);
      } else if (leaseMs === 0 && duplicates.isSpent(message)) {
        this.delete(message);
      }
    }
    return deliveries;
  }

  /** Hides it for `leaseMs` from now, or with 0 makes it ready. Its token still holds. */
  lease(message: Message, leaseMs: number, body?: Body): void {
    if (leaseMs === 0 && this.context.duplicates.isSpent(message)) return this.delete(message);
    this.hide(message, leaseMs);
    this.announce(leaseMs > 0 ? "updated" : "released", message, { body });
  }

  /** Starts a new lease under a new token, and replaces the body if one is given. */
  update(message: Message, leaseMs: number, body?: Body<Properties>): void {
    if (body) this.contents.replaceBody(message, body);
    this.contents.index.change(message, { token: this.context.ledger.nextSerial() });
    this.lease(message, leaseMs, body);
  }

  /** Each message that has never been received becomes ready `delayMs` after its insertion. */
  redelay(delayMs: number): void {
    const now = this.context.clock.now();
    const affected = [...this.current.index.all()].filter(
      ({ state, dequeueCount, insertedAt }) =>
        dequeueCount === 0 && (state === "delayed" || (state === "ready" && insertedAt + delayMs > now)),
    );
    this.context.ledger.requireRoomToRewrite(affected.length);
    for (const message of affected) {
      const visibleAt = Math.max(now, message.insertedAt + delayMs);
      this.contents.schedule(message, visibleAt > now ? "delayed" : "ready", visibleAt);
      this.announce(visibleAt > now ? "updated" : "released", message);
    }
  }

  /** A consumer is done with it. */
  acknowledge(message: Message): void {
    const { duplicates } = this.context;
    if (!duplicates.isOwed(message)) return this.delete(message);
    duplicates.noteAcknowledged(message);
    if (message.state !== "ready") this.lease(message, 0);
  }

  delete(message: Message): void {
    this.contents.delete(message);
    this.announce("deleted", message);
  }

  /** Keeps `value` under `key` for a while, or until the queue is cleared. The caller sees to the room for it. */
  remember(key: string, value: unknown, durationMs: number): void {
    this.contents.remember({ key, value, expiresAt: this.context.clock.now() + durationMs });
  }

  recall(key: string): unknown {
    return this.current.recall(key)?.value;
  }

  forget(key: string): void {
    this.contents.forget(key);
  }

  clear(): void {
    this.contents.retire();
    this.saveRecord({ generation: this.context.ledger.nextSerial() }, "cleared");
    this.contents = this.newContents();
  }

  /** For the namespace, which deletes queues. */
  destroy(): void {
    const { ledger, store, events } = this.context;
    this.contents.retire();
    ledger.record(-ledger.costOfQueue(this.record.attributes), { queues: -1 });
    store.deleteQueue(this.record);
    events.record({ type: "queue-deleted", queue: this });
    this.waiters.signal();
  }

  /** The contents as of this moment. */
  private get current(): Contents {
    this.contents.catchUp();
    return this.contents;
  }

  /**
   * What is next in line, or with a `window` the last of so many. On the way, damaged messages are set aside, and
   * those that have had all their receives go to the dead-letter queue.
   */
  private nextDeliveries(count: number, window: number | undefined, hold?: Hold): Delivery<Properties>[] {
    const deliveries = new Map<Message, Delivery>();
    let removed = 0;
    let removedBytes = 0;
    while (removed < MAX_REMOVED_PER_RECEIVE && removedBytes < MAX_REMOVED_BYTES_PER_RECEIVE) {
      const inLine = take(this.contents.index.ready(), window ?? count);
      const removedBefore = removed;
      const found: Delivery[] = [];
      for (const message of window ? inLine.reverse().slice(0, count) : inLine) {
        const cost = deliveries.has(message) ? 0 : message.bodyBytes * COPIES_OF_A_BODY;
        if (hold && cost > hold.share.freeBytes && deliveries.size + removed > 0) break;
        hold?.take(cost);
        const delivery = deliveries.get(message) ?? this.contents.read(message);
        if (!delivery) this.setAside(message);
        if (!delivery || this.deadLetterIfSpent(delivery as Delivery<Properties>)) {
          removed++;
          removedBytes += message.bodyBytes;
        } else {
          deliveries.set(message, delivery);
          found.push(delivery);
        }
      }
      if (removed === removedBefore) return found as Delivery<Properties>[];
    }
    return [];
  }

  private setAside(message: Message): void {
    this.contents.schedule(message, "damaged", message.visibleAt);
    this.announce("set-aside", message);
  }

  private deadLetterIfSpent({ message, body }: Delivery<Properties>): boolean {
    const { deadLetter } = this.policy;
    if (!deadLetter || message.dequeueCount < deadLetter.maxReceives) return false;
    const target = this.deadLetterQueue;
    if (!target || target === this || this.context.duplicates.isOwed(message)) return false;
    const changes = deadLetter.restartsAge ? { ageMs: 0 } : {};
    this.moveTo(
      target,
      { message, body: { ...body, origin: this.name, originRegion: this.region } },
      changes,
      "dead-lettered",
    );
    return true;
  }

  private hide(message: Message, leaseMs: number, token?: number): void {
    this.contents.schedule(
      message,
      leaseMs > 0 ? "leased" : "ready",
      this.context.clock.now() + leaseMs,
      token,
    );
  }

  private insert(body: Body<Properties>, options: SendOptions, now = this.context.clock.now()): Message {
    const { delayMs = 0, ttlMs = Infinity, ageMs = 0 } = options;
    const sequence = this.context.ledger.nextSerial();
    const message: Message = {
      // A fresh UUID is a rope of small strings. Lower-casing flattens it, which halves an entry's memory.
      id: options.id ?? uuid().toLowerCase(),
      sequence,
      insertedAt: now - ageMs,
      expiresAt: now - ageMs + ttlMs,
      visibleAt: now + delayMs,
      state: delayMs > 0 ? "delayed" : "ready",
      dequeueCount: options.dequeueCount ?? 0,
      token: sequence,
      bodyBytes: sizeOf(body),
      firstReceivedAt: options.firstReceivedAt,
      group: options.group,
      priority: options.priority ?? 0,
      protocolState: options.protocolState,
      rowChecksum: undefined,
      bodyChecksum: undefined,
    };
    this.contents.insert(message, body);
    return message;
  }

  private announce(
    type: MessageEventType,
    message: Message,
    more?: Pick<MessageEvent, "body" | "from">,
  ): void {
    this.context.events.record({ type, queue: this, message: { ...message }, ...more });
    // Even a deletion may have something for them, since the message may have been holding its group back.
    this.waiters.signal();
  }

  private newContents(): Contents {
    return new Contents(this.context, this.record, (type, message) => this.announce(type, message));
  }

  private saveRecord(changes: Partial<QueueRecord<Attributes>>, type: QueueEvent["type"]): void {
    this.record = { ...this.record, ...changes };
    this.context.store.saveQueue(this.record);
    this.context.events.record({ type, queue: this });
  }
}
