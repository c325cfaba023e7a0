// The engine: queues, messages, leases, ordering, time and events. It knows no socket, no database and no protocol.
import { messageOf, rootCause } from "../util/errors";
import { type LogSink, printable } from "../util/log";
import { WorkSlicer, UNITS_PER_SLICE } from "../util/slices";
import { clearTimeout, nextLoopTurn, setTimeout } from "../util/real-time";
import { Signal } from "../util/signal";
import { SECOND } from "../util/units";
import { PendingWork } from "./pending-work";
import { type Budget, processBudget } from "./budget";
import { Clock, type TimedStep } from "./clock";
import { Damage } from "./damage";
import { Duplicates } from "./duplicates";
import { type ChangeEvent, Events } from "./events";
import { Usage } from "./usage";
import type { Message } from "./message";
import { Namespace } from "./namespace";
import type { Queue } from "./queue";
import type { Store, StoreOwner } from "./store";

export type EngineEvent = ChangeEvent<Queue>;

interface EngineOptions {
  clock?: Clock;
  budget?: Budget;
  log?: LogSink;
}

export interface NextEvent {
  type: "lapsed" | "appeared" | "expired" | TimedStep;
  time: number;
  queue?: Queue;
  message?: Message;
}

export class StoreFailedError extends Error {
  override readonly name = "StoreFailedError";
}

const RELOAD_INTERVAL_MS = SECOND;

/** All the queues that share one store and one clock. */
export class Engine {
  readonly clock: Clock;
  readonly usage: Usage;
  readonly log: LogSink | undefined;
  readonly events: Events<Queue>;
  readonly damage: Damage;
  readonly pendingWork: PendingWork;
  readonly duplicates = new Duplicates();
  /** Raised when the queues have been reloaded after a failed write. A reload publishes no events. */
  readonly reloaded = new Signal();
  /** Set from a failed write until memory has been rebuilt from the store. */
  failure: StoreFailedError | undefined;
  private readonly namespaces = new Map<string, Namespace>();
  private reloadTimer: NodeJS.Timeout | undefined;
  private reloading: Promise<void> | undefined;
  private lastWrite: { stored: Promise<void>; explained: Promise<void> } | undefined;
  private closed = false;

  private constructor(
    readonly store: Store,
    { clock = new Clock(), budget = processBudget, log }: EngineOptions,
  ) {
    this.clock = clock;
    this.usage = new Usage(budget, store.inMemory);
    this.log = log;
    this.damage = new Damage(log);
    this.pendingWork = new PendingWork(store);
    this.events = new Events(store, clock, (error) => this.report(error));
    clock.onError = (error) => this.report(error);
  }

  static async open(store: Store, options: EngineOptions = {}): Promise<Engine> {
    const engine = new Engine(store, options);
    try {
      await engine.load();
    } catch (error) {
      await engine.close();
      throw error;
    }
    return engine;
  }

  /** The type arguments are not checked: they say what the caller keeps there. */
  namespace<Attributes, Properties, Settings>(id: string): Namespace<Attributes, Properties, Settings> {
    if (this.failure) throw this.failure;
    return this.namespaceNamed(id) as Namespace<Attributes, Properties, Settings>;
  }

  /** Unlike `namespace`, this does not create it. */
  hasNamespace(id: string): boolean {
    return this.namespaces.has(id);
  }

  namespaceIds(): string[] {
    return [...this.namespaces.keys()];
  }

  /** Resolves when all that has been decided so far is stored. No answer may go out before that. */
  written(): Promise<void> {
    return this.failure ? Promise.reject(this.failure) : this.explain(this.store.written());
  }

  /** The same, but for leases that end with their connection. It is for an answer that shows no dequeue count. */
  writtenExceptLazy(): Promise<void> {
    return this.failure ? Promise.reject(this.failure) : this.explain(this.store.writtenExceptLazy());
  }

  /** For long work. Awaiting the returned function lets requests in, and keeps the work no more than one slice ahead of the store. */
  restsBetweenSlices(): () => Promise<void> {
    let writing: Promise<unknown> | undefined;
    return async () => {
      const earlier = writing;
      writing = this.written().catch(() => {});
      await Promise.all([earlier, nextLoopTurn()]);
      if (this.store.rewriting) await this.store.rewriting;
      if (this.failure) throw this.failure;
    };
  }

  /** What a request must wait for before its work, if anything. One that names no queue may look at all. */
  whenReady(queueName = ""): Promise<void> | undefined {
    if (this.store.rewriting || !this.clock.hasDueAlarm) return this.store.rewriting;
    // After a jump in time, the alarms work off a backlog in slices, where a request would do it in one.
    const named = this.queuesNamed(queueName);
    const isUpToDate =
      named.length > 0 &&
      !this.clock.hasDueTimedStep &&
      named.every(({ contents }) => contents.catchUpBriefly());
    return isUpToDate ? undefined : this.clock.ringDue();
  }

  /** For an error that nobody expected. */
  report(error: unknown): void {
    if (error instanceof StoreFailedError) return;
    this.log?.("warning", printable((error as Error | undefined)?.stack ?? messageOf(error)));
  }

  /** The next timed event, in any of these queues or outside all of them. */
  nextEvent(queues: Iterable<Queue> = this.allQueues()): NextEvent | undefined {
    const alarm = this.clock.nextTimedStep();
    let next: NextEvent | undefined = alarm && { type: alarm.timedStep!, time: alarm.time };
    for (const queue of queues) {
      const event = queue.contents.nextEvent();
      if (event && (!next || event.time < next.time)) next = { ...event, queue };
    }
    return next;
  }

  /** In every namespace and region. */
  queuesNamed(name: string): Queue[] {
    return [...this.namespaces.values()].flatMap((namespace) => namespace.named(name));
  }

  allQueues(): Queue[] {
    return [...this.namespaces.values()].flatMap((namespace) => [...namespace.list()]);
  }

  /** Before a reset: deletes queues in slices, until the rest can go in one. */
  async thinOut(): Promise<void> {
    const slicer = new WorkSlicer();
    const surplus = this.allQueues().slice(UNITS_PER_SLICE);
    if (surplus.length > 0) this.pendingWork.addReset(this.usage.nextSerial());
    for (const queue of surplus) {
      if (!queue.isDeleted) this.namespace(queue.record.namespace).delete(queue);
      if (slicer.spend()) await this.written();
    }
  }

  /** Every namespace goes, in use or not, because no message may be left when the clock goes back. */
  reset(): void {
    if (this.failure) throw this.failure;
    for (const namespace of this.namespaces.values()) namespace.reset();
    for (const item of this.pendingWork.all()) this.pendingWork.remove(item);
    this.clock.reset();
    this.store.saveCheckpoint();
  }

  async close(): Promise<void> {
    this.closed = true;
    clearTimeout(this.reloadTimer);
    await this.reloading;
    this.failure ??= new StoreFailedError("The emulator has stopped.");
    await this.clock.stop();
    await this.store.close();
    this.forget();
  }

  /** Makes a failed write reject with `failure`. All the requests of one batch share one promise. */
  private explain(stored: Promise<void>): Promise<void> {
    if (this.lastWrite?.stored !== stored) {
      this.lastWrite = {
        stored,
        explained: stored.catch((error: Error) => Promise.reject(this.failure ?? error)),
      };
    }
    return this.lastWrite.explained;
  }

  private namespaceNamed(id: string): Namespace {
    let namespace = this.namespaces.get(id);
    if (!namespace) this.namespaces.set(id, (namespace = new Namespace(this, id)));
    return namespace;
  }

  private async load(): Promise<void> {
    // Alarms must not change what is only half loaded, so the load runs as the first alarm.
    let loaded: Promise<void> | undefined;
    this.clock.setAlarm(-Infinity, () =>
      (loaded = this.store.load(this.storeOwner())).catch(() => this.forget()),
    );
    await this.clock.ringDue();
    await loaded;
    this.pendingWork.dropHalfStoredJobs();
  }

  private storeOwner(): StoreOwner {
    const { clock, usage } = this;
    return {
      checkpoint: () => ({ serial: usage.serial, clock: clock.snapshot(), totals: { ...usage.totals } }),
      restoreCheckpoint: (checkpoint) => {
        usage.serial = Math.max(usage.serial, checkpoint.serial);
        clock.restore(checkpoint.clock);
      },
      restoreNamespace: (record) => {
        this.namespaceNamed(record.id).record = record;
      },
      restoreQueue: (record) => this.namespaceNamed(record.namespace).admit(record).contents.loader(),
      restorePendingItem: (item) => this.pendingWork.admit(item),
      state: () => ({
        pendingWork: this.pendingWork.all(),
        namespaces: [...this.namespaces.values()].map(({ record }) => record),
        queues: this.allQueues().map(({ record, contents }) => ({ record, ...contents.state() })),
      }),
      warn: (notice) => this.damage.warn(notice),
      note: (notice) => this.log?.("warning", printable(notice)),
      bodyLost: ({ generation, name }, message) => this.damage.noteLost(generation, name, message),
      writeFailed: (error) => this.fail(error),
    };
  }

  private forget(): void {
    for (const queue of this.allQueues()) {
      queue.contents.cancelAlarm();
      queue.waiters.signal();
    }
    this.namespaces.clear();
    this.pendingWork.forget();
    this.damage.forgetMessages();
    this.usage.releaseAll();
  }

  /** Memory is now ahead of the store, so it is thrown away and read back as soon as the store allows. */
  private fail(error: unknown): void {
    const message = `The store cannot be written: ${messageOf(rootCause(error))}`;
    if (!this.failure) this.log?.("warning", `${message}. Meanwhile every request is refused.`);
    this.failure = new StoreFailedError(message);
    this.forget();
    clearTimeout(this.reloadTimer);
    if (this.closed) return;
    this.reloadTimer = setTimeout(() => void (this.reloading = this.reload()), RELOAD_INTERVAL_MS);
  }

  private async reload(): Promise<void> {
    try {
      await this.load();
      this.store.saveCheckpoint();
      await this.store.written();
      this.failure = undefined;
      this.log?.("warning", "The store can be written again.");
      this.reloaded.raise();
    } catch (error) {
      this.fail(error);
    }
  }
}
