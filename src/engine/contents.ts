import { UNITS_PER_SLICE } from "../util/slices";
import type { Alarm, Clock } from "./clock";
import type { Damage } from "./damage";
import type { Duplicates } from "./duplicates";
import type { MessageEventType, Removal } from "./events";
import { type Usage, OVERDRAFT_TO_LOAD } from "./usage";
import { type Memo, MemoIndex } from "./memos";
import { type Body, type Delivery, isHidden, type Message, type MessageState, sizeOf } from "./message";
import { MessageIndex } from "./message-index";
import { byToken, byVisibility, GroupOrdering, SortedOrdering, PriorityOrdering } from "./ordering";
import { take } from "./sorted";
import type { QueueState, QueueLoader, QueueRecord, Store, StoreTotals } from "./store";

export interface ContentsContext {
  readonly clock: Clock;
  readonly store: Store;
  readonly usage: Usage;
  readonly damage: Damage;
  readonly duplicates: Duplicates;
}

/**
 * The progress of a change of delay for the messages already in a queue. It is kept as a memo that is due, so it is
 * worked off in slices like any backlog, and survives a crash.
 */
interface RedelayProgress {
  delayMs: number;
  /** The sequence of the last message that is done, and of the last one to do. */
  after: number;
  last: number;
}

const REDELAY_KEY = "redelay";

const endOfHiding = ({ state }: Message): "lapsed" | "appeared" =>
  state === "leased" ? "lapsed" : "appeared";

/**
 * One generation of a queue's messages and memos. It keeps the index, the store and the usage totals in step,
 * and acts when something falls due. What may be done to a message is for the queue to decide.
 */
export class Contents {
  readonly index: MessageIndex;
  private readonly generation: number;
  private readonly name: string;
  private readonly groups: GroupOrdering | undefined;
  private readonly priorities: PriorityOrdering | undefined;
  private readonly keepsLeases: boolean;
  private retentionMs: number;
  private memos: MemoIndex | undefined;
  private costBytes = 0;
  private alarm: Alarm | undefined;

  /** `announce` is called for each change that this class makes by itself, with `dueAt` if a timer caused it. */
  constructor(
    private readonly context: ContentsContext,
    { generation, name, policy }: QueueRecord,
    private readonly announce: (
      type: MessageEventType,
      message: Message,
      dueAt?: number,
      removal?: Removal,
    ) => void,
  ) {
    this.groups = policy.ordering === "group" ? new GroupOrdering() : undefined;
    this.priorities = policy.ordering === "priority" ? new PriorityOrdering(policy.urgentBelow) : undefined;
    this.keepsLeases = !policy.leasesEndWithConnection;
    this.index = new MessageIndex(
      this.groups ??
        this.priorities ??
        new SortedOrdering(policy.ordering === "turn" ? byToken : byVisibility),
    );
    this.generation = generation;
    this.name = name;
    this.retentionMs = policy.retentionMs ?? Infinity;
  }

  /** Receives the stored rows at start. */
  loader(): QueueLoader {
    const { clock, usage, damage } = this.context;
    const now = clock.now();
    return {
      message: (message) => {
        usage.requireRoom(usage.costOfMessage(message), OVERDRAFT_TO_LOAD);
        if (isHidden(message) && message.visibleAt <= now) message.state = "ready";
        if (message.state === "leased" && !this.keepsLeases) message.state = "ready";
        if (message.state === "damaged" || message.bodyChecksum === undefined) {
          damage.noteLost(this.generation, this.name, message);
        }
        this.admit(message);
      },
      memo: (memo) => {
        usage.requireRoom(usage.costOfMemo(memo), OVERDRAFT_TO_LOAD);
        this.admitMemo(memo);
      },
      servedGroup: (served) => this.groups?.serve(...served),
    };
  }

  state(): Omit<QueueState, "record"> {
    return {
      messages: this.index.all(),
      memos: this.memos?.all() ?? [],
      servedGroups: this.groups?.servedAt ?? [],
    };
  }

  countUrgent(): number {
    return this.priorities?.urgent ?? 0;
  }

  setRetention(retentionMs: number): void {
    this.retentionMs = retentionMs;
    this.wakeBy(this.nextDueAt());
  }

  expiryOf(message: Message): number {
    return Math.min(message.expiresAt, message.insertedAt + this.retentionMs);
  }

  nextEvent(): { type: "lapsed" | "appeared" | "expired"; time: number; message: Message } | undefined {
    const appearing = this.index.nextToAppear();
    const expiring = this.index.nextToExpire();
    const expiry = expiring ? this.expiryOf(expiring) : Infinity;
    if (appearing && appearing.visibleAt < expiry)
      return { type: endOfHiding(appearing), time: appearing.visibleAt, message: appearing };
    return expiry < Infinity ? { type: "expired", time: expiry, message: expiring! } : undefined;
  }

  /** Undefined if its body is damaged, which is reported and changes nothing. */
  read(message: Message): Delivery | undefined {
    const { store, damage } = this.context;
    if (damage.isLost(this.generation, message)) return undefined;
    const body = store.readBody(this.generation, message);
    if (!body) damage.noteLost(this.generation, this.name, message);
    return body && { message, body };
  }

  insert(message: Message, body: Body): void {
    this.context.store.saveBody(this.generation, message, body);
    this.context.store.saveMessage(this.generation, message);
    this.admit(message);
  }

  /** `schedule` must follow, to store the message. */
  replaceBody(message: Message, body: Body): void {
    const bodyBytes = sizeOf(body);
    const { usage, store, damage } = this.context;
    usage.requireRoom(usage.costOfMessage({ ...message, bodyBytes }) - usage.costOfMessage(message));
    this.count(message, -1);
    this.index.change(message, { bodyBytes });
    this.count(message, 1);
    store.saveBody(this.generation, message, body);
    damage.forget(this.generation, message);
  }

  /** Also stores whatever else has been changed in the message. */
  schedule(message: Message, state: MessageState, visibleAt: number, token = message.token): void {
    const { store } = this.context;
    const previousVisibleAt = message.visibleAt;
    // With or without this change, a restart would find it ready.
    const isLazy =
      !this.keepsLeases && state === "leased" && (message.state === "ready" || message.state === "leased");
    this.index.setState(message, state, visibleAt, token);
    if (isLazy) store.saveMessageLazily(this.generation, message, previousVisibleAt);
    else store.saveMessage(this.generation, message, previousVisibleAt);
    if (isHidden(message)) this.wakeBy(visibleAt);
  }

  delete(message: Message): void {
    this.index.remove(message);
    this.count(message, -1);
    this.context.store.deleteMessage(this.generation, message);
    this.context.damage.forget(this.generation, message);
    if (this.groups?.has(message.group!) === false) this.forgetServedGroup(message.group!);
  }

  /** Moves the message's group behind the others, if the queue orders by group. */
  serveGroup({ group }: Message, serial: number): void {
    if (!this.groups || this.groups.servedAt.get(group!) === serial) return;
    this.forgetServedGroup(group!);
    this.groups.serve(group!, serial);
    this.context.store.saveServedGroup(this.generation, [group!, serial]);
  }

  get hasMemos(): boolean {
    return this.memos?.nextToExpire() !== undefined;
  }

  recall(key: string): Memo | undefined {
    return this.memos?.get(key);
  }

  remember(memo: Memo): void {
    this.forget(memo.key);
    this.context.store.saveMemo(this.generation, memo);
    this.admitMemo(memo);
  }

  forget(key: string): void {
    const memo = this.recall(key);
    if (!memo) return;
    this.memos!.remove(memo);
    this.charge(-this.context.usage.costOfMemo(memo));
    this.context.store.deleteMemo(this.generation, memo);
  }

  /** Does the first slice at once. */
  redelay(delayMs: number): void {
    const { clock, usage } = this.context;
    const value: RedelayProgress = { delayMs, after: 0, last: usage.serial };
    this.redelaySlice({ key: REDELAY_KEY, expiresAt: clock.now(), value });
  }

  /** Expires and reveals what is due. The alarm does this too, but may be a moment late. */
  catchUp(limit = Infinity): void {
    const now = this.context.clock.now();
    if (now < (this.alarm?.time ?? Infinity)) return;
    for (let done = 0; done < limit; done++) {
      const event = this.nextEvent();
      const memo = this.memos?.nextToExpire();
      const isDue = event !== undefined && event.time <= now;
      if (isDue && event.type === "expired") this.remove(event.message, "expired", event.time);
      else if (isDue) this.reveal(event.message);
      else if (!memo || memo.expiresAt > now) return;
      else if (memo.key !== REDELAY_KEY) this.forget(memo.key);
      else {
        this.redelaySlice(memo, memo.expiresAt);
        done += UNITS_PER_SLICE;
      }
    }
  }

  /** Does one slice of what is due. Returns whether that was all of it. */
  catchUpBriefly(): boolean {
    this.catchUp(UNITS_PER_SLICE);
    return this.nextDueAt() > this.context.clock.now();
  }

  /** Drops every message and memo at once. The store removes the rows in the background. */
  retire(): void {
    this.cancelAlarm();
    this.charge(-this.costBytes, { messages: -this.index.size, bodyBytes: -this.index.bodyBytes });
    this.context.store.retire(this.generation);
    this.context.damage.forget(this.generation);
  }

  cancelAlarm(): void {
    this.context.clock.cancel(this.alarm);
    this.alarm = undefined;
  }

  private admit(message: Message): void {
    this.index.add(message);
    this.count(message, 1);
    this.wakeBy(Math.min(isHidden(message) ? message.visibleAt : Infinity, this.expiryOf(message)));
  }

  private admitMemo(memo: Memo): void {
    (this.memos ??= new MemoIndex()).add(memo);
    this.charge(this.context.usage.costOfMemo(memo));
    this.wakeBy(memo.expiresAt);
  }

  private remove(message: Message, reason: "expired" | "deleted", time: number, removal?: Removal): void {
    this.delete(message);
    this.announce(reason, message, time, removal);
  }

  /** Not written: a stored message whose time has come is loaded as ready. */
  private reveal(message: Message): void {
    if (this.context.duplicates.isSpent(message))
      return this.remove(message, "deleted", message.visibleAt, "duplicate");
    const type = endOfHiding(message);
    this.index.setState(message, "ready");
    this.announce(type, message, message.visibleAt);
  }

  private redelaySlice(memo: Memo, dueAt?: number): void {
    const { delayMs, after, last } = memo.value as RedelayProgress;
    const changedAt = memo.expiresAt;
    const slice = take(this.index.arrivedAfter(after), UNITS_PER_SLICE).filter(
      ({ sequence }) => sequence <= last,
    );
    const affected = slice.filter(
      ({ state, dequeueCount, insertedAt }) =>
        dequeueCount === 0 &&
        (state === "delayed" || (state === "ready" && insertedAt + delayMs > changedAt)),
    );
    for (const message of affected) {
      const visibleAt = Math.max(changedAt, message.insertedAt + delayMs);
      this.schedule(message, visibleAt > changedAt ? "delayed" : "ready", visibleAt);
    }
    if (slice.length < UNITS_PER_SLICE) this.forget(REDELAY_KEY);
    else this.remember({ ...memo, value: { delayMs, after: slice.at(-1)!.sequence, last } });
    for (const message of affected)
      this.announce(message.state === "delayed" ? "updated" : "released", message, dueAt);
  }

  private forgetServedGroup(group: string): void {
    const servedAt = this.groups!.servedAt.get(group);
    if (servedAt === undefined) return;
    this.groups!.servedAt.delete(group);
    this.context.store.deleteServedGroup(this.generation, [group, servedAt]);
  }

  private count(message: Message, sign: 1 | -1): void {
    const cost = this.context.usage.costOfMessage(message);
    this.charge(sign * cost, { messages: sign, bodyBytes: sign * message.bodyBytes });
  }

  private charge(bytes: number, totals?: Partial<StoreTotals>): void {
    this.costBytes += bytes;
    this.context.usage.record(bytes, totals);
  }

  /** An alarm that turns out to be early does no harm, so it is only ever moved to an earlier time. */
  private wakeBy(time: number): void {
    if (time >= (this.alarm?.time ?? Infinity)) return;
    this.cancelAlarm();
    this.alarm = this.context.clock.setAlarm(time, () => this.wake());
  }

  private nextDueAt(): number {
    return Math.min(this.nextEvent()?.time ?? Infinity, this.memos?.nextToExpire()?.expiresAt ?? Infinity);
  }

  private async wake(): Promise<void> {
    const isDone = this.catchUpBriefly();
    this.alarm = undefined;
    this.wakeBy(this.nextDueAt());
    // The engine hears of a failed write from the store.
    if (!isDone) await this.context.store.written().catch(() => {});
  }
}
