import { randomUUID } from "../util/random";
import type { MemoryReservation } from "./budget";
import { Contents, type ContentsContext } from "./contents";
import type { Events, MessageEventDetails, MessageEventType, Push, QueueEventType, Removal } from "./events";
import {
  type Body,
  type Counts,
  type Delivery,
  type Message,
  type MessageState,
  newMessage,
  type MessageChanges,
  type SendOptions,
  sizeOf,
} from "./message";
import { Pause } from "./pause";
import { COPIES_OF_A_BODY, nextDeliveries, type Receiver } from "./receiving";
import type { QueuePolicy, QueueRecord } from "./store";
import { Waiters } from "./waiters";

export interface EngineContext extends ContentsContext {
  readonly events: Events<Queue>;
}

/** What a queue needs of its namespace. */
interface QueueNamespace<Attributes, Properties> {
  get(name: string, region?: string): Queue<Attributes, Properties> | undefined;
  nextId(): string;
}

/** In milliseconds. It may depend on the message. */
type LeaseDuration = number | ((message: Readonly<Message>) => number);

/** Attributes may grow this much when memory is full, so that a task that drains a queue can save its progress. */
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
  private readonly pause: Pause;

  constructor(
    private readonly context: EngineContext,
    private readonly namespace: QueueNamespace<Attributes, Properties>,
    public record: Readonly<QueueRecord<Attributes>>,
  ) {
    this.name = record.name;
    this.region = record.region;
    this.createdAt = record.createdAt;
    this.pause = new Pause(context.clock, this.waiters);
    this.contents = this.newContents();
    context.usage.record(context.usage.costOfQueue(record.attributes), { queues: 1 });
    this.pause.lastUntil(record.policy.pausedUntil);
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
    return deadLetter && this.namespace.get(deadLetter.queue, deadLetter.region);
  }

  get isPaused(): boolean {
    return this.pause.isOn;
  }

  get isDeleted(): boolean {
    return this.namespace.get(this.name, this.region) !== this;
  }

  /** Whether a ready message waits behind a hidden one of its group. It is only accurate when none can be delivered. */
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
    const { usage } = this.context;
    const growth = usage.costOfQueue(attributes) - usage.costOfQueue(this.record.attributes);
    if (growth > UNCHECKED_GROWTH_BYTES) usage.requireRoom(growth);
    usage.record(growth);
    this.current.setRetention(policy.retentionMs ?? Infinity);
    this.saveRecord({ attributes, policy }, "queue-changed");
    this.pause.lastUntil(policy.pausedUntil);
  }

  counts(): Counts {
    return { ...this.current.index.counts };
  }

  find(id: string): Readonly<Message> | undefined {
    return this.current.index.get(id);
  }

  /** In the order in which they would be delivered or kicked. The queue must not change while this is being read. */
  inState(state: "ready" | "delayed" | "buried"): Iterable<Readonly<Message>> {
    return this.current.index[state]();
  }

  /** The ready messages whose priority is below the policy's `urgentBelow`. */
  countUrgent(): number {
    return this.current.countUrgent();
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
  readFor(memory: MemoryReservation, messages: Message[]): Delivery<Properties>[] {
    for (const { bodyBytes } of messages) memory.take(bodyBytes * COPIES_OF_A_BODY);
    return this.read(messages);
  }

  peek(count: number): Delivery<Properties>[] {
    return this.read(this.current.index.ready(), count);
  }

  send(body: Body<Properties>, options: SendOptions = {}): Readonly<Message> {
    const { usage } = this.context;
    const bodyBytes = sizeOf(body);
    usage.requireRoom(usage.costOfMessage({ bodyBytes, group: options.group }));
    const message = this.insert(body, bodyBytes, options);
    this.emit("sent", message, { body });
    return message;
  }

  /** Both queues change in one step, so that a kill leaves the message in exactly one of them. */
  moveTo(
    target: Queue<unknown, Properties>,
    { message, body }: Delivery<Properties>,
    changes: SendOptions,
    type: "moved" | "dead-lettered" = "moved",
  ): void {
    const { id, group, priority, protocolState, dequeueCount, firstReceivedAt, insertedAt, expiresAt } =
      message;
    const ageMs = this.context.clock.now() - insertedAt;
    this.contents.delete(message);
    this.waiters.signal();
    const options = {
      id,
      group,
      priority,
      protocolState,
      dequeueCount,
      // One that counts as newly sent cannot have been received before.
      firstReceivedAt: changes.ageMs === 0 ? undefined : firstReceivedAt,
      ageMs,
      ttlMs: expiresAt - insertedAt,
    };
    const moved = target.insert(body, sizeOf(body), Object.assign(options, changes), insertedAt + ageMs);
    (message as Message).successor = { queue: target, message: moved };
    target.emit(type, moved, { body, from: this, previousId: moved.id === id ? undefined : id });
  }

  /** A new receive calls this first, so that those who are waiting already are served before it. */
  serveWaiters(): void {
    // A waiter may search a thousand queues, so it is called only if a message is ready.
    if (this.waiters.size > 0 && !this.isPaused && this.current.index.counts.ready > 0) this.waiters.serve();
  }

  /** Leases up to `count` messages, all under one token. */
  receive(count: number, lease: LeaseDuration, receiver?: Receiver<Queue>): Delivery<Properties>[] {
    const select = (isReordered: boolean): Delivery<Properties>[] =>
      nextDeliveries(this.current, count, isReordered, receiver?.memory, (message, delivery) =>
        this.divert(message, delivery as Delivery<Properties> | undefined),
      ) as Delivery<Properties>[];
    let deliveries = this.isPaused ? [] : select(false);
    receiver?.noteRead(this, deliveries);
    // A queue that keeps groups in order promises that neither fault happens.
    const faults = this.policy.ordering === "group" || deliveries.length === 0 ? undefined : receiver;
    if (this.contents.index.counts.ready > 1 && faults?.wantsFault("reorder")) deliveries = select(true);
    return this.deliver(deliveries, lease, faults);
  }

  /** Leases messages that have been read, whatever their state or order. */
  deliver(
    deliveries: Delivery<Properties>[],
    lease: LeaseDuration,
    faults?: Receiver<Queue>,
  ): Delivery<Properties>[] {
    const { clock, usage, duplicates } = this.context;
    const token = usage.nextSerial();
    for (const delivery of deliveries) {
      const message: Message = delivery.message;
      const leaseMs = typeof lease === "number" ? lease : lease(message);
      message.dequeueCount++;
      message.firstReceivedAt ??= clock.now();
      this.contents.serveGroup(message, token);
      this.hide(message, leaseMs, token);
      duplicates.noteDelivered(message);
      this.emit("received", message, { body: delivery.body });
      delivery.message = { ...message };
      if (duplicates.isFresh(message) && faults?.wantsFault("duplicate", delivery.body.text)) {
        duplicates.owe(message);
        this.lease(message, 0);
      } else if (leaseMs === 0 && duplicates.isSpent(message)) {
        this.delete(message, "duplicate");
      }
    }
    return deliveries;
  }

  /** Ends its lease. It is ready after the delay. */
  release(message: Message, delayMs: number, changes?: MessageChanges): void {
    this.setState(message, delayMs > 0 ? "delayed" : "ready", delayMs, changes);
    this.emit("released", message);
  }

  /** It is not delivered until it is kicked. */
  bury(message: Message, changes?: MessageChanges): void {
    this.setState(message, "buried", 0, changes, this.context.usage.nextSerial());
    this.emit("buried", message);
  }

  /** Makes a buried or delayed message ready. */
  kick(message: Message, changes?: MessageChanges): void {
    this.setState(message, "ready", 0, changes);
    this.emit("kicked", message);
  }

  /** Changes nothing about when it is delivered, so it is no event. */
  saveProtocolState(message: Message, protocolState: unknown): void {
    message.protocolState = protocolState;
    this.contents.schedule(message, message.state, message.visibleAt);
  }

  /** Records an attempt to push it to a subscriber. The message need not still be in the queue. */
  notePush(message: Message, push: Push): void {
    this.emit("pushed", message, { push });
  }

  /** Hides it for `leaseMs` from now, or with 0 makes it ready. Its token stays valid. */
  lease(message: Message, leaseMs: number, body?: Body): void {
    if (leaseMs === 0 && this.context.duplicates.isSpent(message)) return this.delete(message, "duplicate");
    this.hide(message, leaseMs);
    this.emit(leaseMs > 0 ? "updated" : "released", message, { body });
  }

  /** Starts a new lease under a new token, and replaces the body if one is given. */
  update(message: Message, leaseMs: number, body?: Body<Properties>): void {
    if (body) this.contents.replaceBody(message, body);
    this.contents.index.change(message, { token: this.context.usage.nextSerial() });
    this.lease(message, leaseMs, body);
  }

  /** Each message that has never been received becomes ready `delayMs` after its insertion. */
  redelay(delayMs: number): void {
    this.current.redelay(delayMs);
  }

  /** A consumer is done with it. */
  acknowledge(message: Message): void {
    const { duplicates } = this.context;
    if (!duplicates.isOwed(message)) return this.delete(message);
    duplicates.noteAcknowledged(message);
    if (message.state !== "ready") this.lease(message, 0);
  }

  delete(message: Message, removal?: Removal): void {
    this.contents.delete(message);
    this.emit("deleted", message, removal && { removal });
  }

  /** Keeps `value` under `key` for a while, or until the queue is cleared. The caller checks that it fits in memory. */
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
    this.saveRecord({ generation: this.context.usage.nextSerial() }, "cleared");
    this.contents = this.newContents();
  }

  /** For the namespace, which deletes queues. */
  destroy(): void {
    const { usage, store } = this.context;
    this.contents.retire();
    usage.record(-usage.costOfQueue(this.record.attributes), { queues: -1 });
    store.deleteQueue(this.record);
    this.context.events.recordQueueEvent("queue-deleted", this);
    this.pause.lastUntil(undefined);
    this.waiters.signal();
  }

  /** The contents as of this moment. */
  private get current(): Contents {
    this.contents.catchUp();
    return this.contents;
  }

  private emit(
    type: MessageEventType,
    message: Message,
    details?: MessageEventDetails<Queue>,
    dueAt?: number,
  ): void {
    this.context.events.recordMessageEvent(type, this, message, details, dueAt);
    // Even a deletion may make a message available, since the deleted one may have blocked its group.
    this.waiters.signal();
  }

  /** Sets aside a damaged message, or dead-letters one that has had all its receives. Returns whether it did. */
  private divert(message: Message, delivery: Delivery<Properties> | undefined): boolean {
    if (!delivery) {
      this.contents.schedule(message, "damaged", message.visibleAt);
      this.emit("set-aside", message);
      return true;
    }
    const { deadLetter } = this.policy;
    if (!deadLetter || message.dequeueCount < deadLetter.maxReceives) return false;
    const target = this.deadLetterQueue;
    if (!target || target === this || this.context.duplicates.isOwed(message)) return false;
    const body = { ...delivery.body, origin: this.name, originRegion: this.region };
    this.moveTo(target, { message, body }, deadLetter.restartsAge ? { ageMs: 0 } : {}, "dead-lettered");
    return true;
  }

  private hide(message: Message, leaseMs: number, token?: number): void {
    this.setState(message, leaseMs > 0 ? "leased" : "ready", leaseMs, undefined, token);
  }

  private setState(
    message: Message,
    state: MessageState,
    afterMs: number,
    changes?: MessageChanges,
    token?: number,
  ): void {
    if (changes) this.contents.index.change(message, changes);
    this.contents.schedule(message, state, this.context.clock.now() + afterMs, token);
  }

  private insert(
    body: Body<Properties>,
    bodyBytes: number,
    options: SendOptions,
    now = this.context.clock.now(),
  ): Message {
    // A fresh UUID is a rope of small strings. Lower-casing flattens it, which halves an entry's memory.
    const id =
      options.id ?? (this.policy.hasSerialIds ? this.namespace.nextId() : randomUUID().toLowerCase());
    const message = newMessage(id, this.context.usage.nextSerial(), bodyBytes, options, now);
    this.contents.insert(message, body);
    return message;
  }

  private newContents(): Contents {
    return new Contents(this.context, this.record, (type, message, dueAt, removal) =>
      this.emit(type, message, { removal }, dueAt),
    );
  }

  private saveRecord(changes: Partial<QueueRecord<Attributes>>, type: QueueEventType): void {
    this.record = { ...this.record, ...changes };
    this.context.store.saveQueue(this.record);
    this.context.events.recordQueueEvent(type, this);
  }
}
