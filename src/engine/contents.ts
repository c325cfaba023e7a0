import type { LogSink } from "../support/log";
import type { Alarm, Clock } from "./clock";
import type { Ledger } from "./ledger";
import { type Memo, MemoIndex } from "./memos";
import { type Body, type Delivery, type Message, sizeOf } from "./message";
import { MessageIndex } from "./message-index";
import { GroupOrdering, VisibilityOrdering } from "./ordering";
import type { QueueRecord, Store, Totals } from "./store";
import type { Waiters } from "./waiters";

export interface ContentsContext {
  readonly clock: Clock;
  readonly store: Store;
  readonly ledger: Ledger;
  readonly log: LogSink | undefined;
}

/** How many due things the background deals with before it lets requests and the disk catch up. */
const CHANGES_PER_SLICE = 2000;

/**
 * One generation of a queue's messages and memos. It keeps the index, the store and the ledger in step,
 * and acts when something falls due. What may be done to a message is for the queue to decide.
 */
export class Contents {
  readonly index: MessageIndex;
  private readonly generation: number;
  private readonly name: string;
  private retentionMs: number;
  private memos: MemoIndex | undefined;
  private costBytes = 0;
  private alarm: Alarm | undefined;

  constructor(
    private readonly context: ContentsContext,
    { generation, name, policy }: QueueRecord,
    private readonly waiters: Waiters,
  ) {
    this.index = new MessageIndex(
      policy.ordering === "group" ? new GroupOrdering() : new VisibilityOrdering(),
    );
    this.generation = generation;
    this.name = name;
    this.retentionMs = policy.retentionMs ?? Infinity;
  }

  setRetention(retentionMs: number): void {
    this.retentionMs = retentionMs;
    this.wakeBy(this.nextEventAt());
  }

  expiryOf(message: Message): number {
    return Math.min(message.expiresAt, message.insertedAt + this.retentionMs);
  }

  /** When a message will next appear or expire; Infinity if none will. */
  nextEventAt(): number {
    const expiring = this.index.nextToExpire();
    return Math.min(
      this.index.nextToAppear()?.visibleAt ?? Infinity,
      expiring ? this.expiryOf(expiring) : Infinity,
    );
  }

  /** A message whose body has been damaged on disk is left out, and removed so that it cannot block the queue. */
  read(messages: Message[]): Delivery[] {
    const deliveries: Delivery[] = [];
    for (const message of messages) {
      const body = this.context.store.readBody(this.generation, message);
      if (body) deliveries.push({ message, body });
      else this.discardDamaged(message);
    }
    return deliveries;
  }

  insert(message: Message, body: Body): void {
    this.context.store.saveBody(this.generation, message, body);
    this.context.store.saveMessage(this.generation, message);
    this.admit(message);
    this.waiters.signal();
  }

  /** Takes a message that is stored already. */
  admit(message: Message): void {
    this.index.add(message);
    this.count(message, 1);
    this.wakeBy(Math.min(message.state === "ready" ? Infinity : message.visibleAt, this.expiryOf(message)));
  }

  replaceBody(message: Message, body: Body): void {
    const bodyBytes = sizeOf(body);
    const { ledger } = this.context;
    ledger.requireRoom(ledger.costOfMessage({ ...message, bodyBytes }) - ledger.costOfMessage(message));
    this.count(message, -1);
    this.index.change(message, { bodyBytes });
    this.count(message, 1);
    this.context.store.saveBody(this.generation, message, body);
  }

  /** Also stores whatever else has been changed in the message. */
  lease(message: Message, leaseMs: number): void {
    const previousVisibleAt = message.visibleAt;
    const visibleAt = this.context.clock.now() + leaseMs;
    this.index.change(message, { visibleAt, state: leaseMs > 0 ? "leased" : "ready" });
    this.context.store.saveMessage(this.generation, message, previousVisibleAt);
    if (leaseMs > 0) this.wakeBy(visibleAt);
    else this.waiters.signal();
  }

  delete(message: Message): void {
    this.index.remove(message);
    this.count(message, -1);
    this.context.store.deleteMessage(this.generation, message);
    // It may have been holding its group back.
    this.waiters.signal();
  }

  recall(key: string): Memo | undefined {
    return this.memos?.get(key);
  }

  remember(memo: Memo): void {
    const earlier = this.recall(memo.key);
    if (earlier) this.forgetMemo(earlier);
    this.context.store.saveMemo(this.generation, memo);
    this.admitMemo(memo);
  }

  admitMemo(memo: Memo): void {
    (this.memos ??= new MemoIndex()).add(memo);
    this.charge(this.context.ledger.costOfMemo(memo));
    this.wakeBy(memo.expiresAt);
  }

  /** Expires and reveals what is due. The alarm does this too, but may be a moment late. */
  catchUp(limit = Infinity): void {
    const now = this.context.clock.now();
    if (now < (this.alarm?.time ?? Infinity)) return;
    for (let done = 0; done < limit; done++) {
      const [expiring, appearing, memo] = [
        this.index.nextToExpire(),
        this.index.nextToAppear(),
        this.memos?.nextToExpire(),
      ];
      if (expiring && this.expiryOf(expiring) <= now) this.delete(expiring);
      else if (appearing && appearing.visibleAt <= now) this.reveal(appearing);
      else if (memo && memo.expiresAt <= now) this.forgetMemo(memo);
      else return;
    }
  }

  /** Gives all of it up at once. The store removes the rows in the background. */
  retire(): void {
    this.cancelAlarm();
    this.charge(-this.costBytes, { messages: -this.index.size, bodyBytes: -this.index.bodyBytes });
    this.context.store.retire(this.generation);
  }

  cancelAlarm(): void {
    this.context.clock.cancel(this.alarm);
    this.alarm = undefined;
  }

  /** Not written: a stored message whose time has come is loaded as ready. */
  private reveal(message: Message): void {
    this.index.change(message, { state: "ready" });
    this.waiters.signal();
  }

  private discardDamaged(message: Message): void {
    this.context.log?.(
      "warning",
      `Message ${message.id} of queue ${this.name} is damaged in the data folder, and is dropped.`,
    );
    this.delete(message);
  }

  private forgetMemo(memo: Memo): void {
    this.memos!.remove(memo);
    this.charge(-this.context.ledger.costOfMemo(memo));
    this.context.store.deleteMemo(this.generation, memo);
  }

  private count(message: Message, sign: 1 | -1): void {
    const cost = this.context.ledger.costOfMessage(message);
    this.charge(sign * cost, { messages: sign, bodyBytes: sign * message.bodyBytes });
  }

  private charge(bytes: number, totals?: Partial<Totals>): void {
    this.costBytes += bytes;
    this.context.ledger.record(bytes, totals);
  }

  /** An alarm that turns out to be early does no harm, so it is only ever moved forward. */
  private wakeBy(time: number): void {
    if (time >= (this.alarm?.time ?? Infinity)) return;
    this.cancelAlarm();
    this.alarm = this.context.clock.setAlarm(time, () => this.wake());
  }

  private async wake(): Promise<void> {
    this.catchUp(CHANGES_PER_SLICE);
    this.alarm = undefined;
    const next = Math.min(this.nextEventAt(), this.memos?.nextToExpire()?.expiresAt ?? Infinity);
    this.wakeBy(next);
    // The engine hears of a failed write from the store.
    if (next <= this.context.clock.now()) await this.context.store.written().catch(() => {});
  }
}
