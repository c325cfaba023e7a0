// The workers' timers, on a timeline of their own. Under the explorer each fires only when the scheduler says so,
// which gives every run the same order however busy the machine is.
import type { PendingTimer } from "../../kit/workers/probe";
import { builtin } from "../../util/node";
import type { FakeClock, FakeTimers } from "../timed-run";

const { AsyncLocalStorage, AsyncResource } = builtin("node:async_hooks");
/** The interval whose tick led to the code that is running. */
export const currentInterval = new AsyncLocalStorage<WorkerTimer | undefined>();
/** More than one, since a tick that waits for its last poll may still have other work to do. */
const MAX_WAITING_REQUESTS = 2;

export interface TimerOwner {
  readonly id: string | undefined;
  readonly isDead: boolean;
  readonly requests: ReadonlySet<object>;
  onError(error: unknown): void;
}

/** Node's `Timeout`, with the fields that it has had since version 10. */
export interface NodeTimer extends NodeJS.Timeout {
  _onTimeout: (...args: unknown[]) => void;
  _timerArgs: unknown[] | undefined;
  _idleTimeout: number;
  _repeat: number | null;
  _destroyed: boolean;
}

export abstract class WorkerTimer implements PendingTimer {
  readonly worker: string | undefined;
  serial = 0;
  dueAt = 0;
  /** Whether it limits a request that is waiting in the emulator, whose time there must not count. */
  isTimeLimit = (): boolean => false;
  /** For an interval: the requests that its ticks have made, and that are waiting there. */
  readonly requests = new Set<object>();
  private readonly scope = new AsyncResource("WorkerTimer");

  constructor(
    protected readonly list: TimerList,
    readonly owner: TimerOwner,
    readonly delayMs: number,
    readonly repeats: boolean,
  ) {
    this.worker = owner.id;
    list.add(this);
  }

  /** Under the explorer an interval skips its ticks while they only add to the polls that we are holding. */
  get isBlocked(): boolean {
    for (const request of this.requests) if (!this.owner.requests.has(request)) this.requests.delete(request);
    return this.list.isHolding && this.requests.size >= MAX_WAITING_REQUESTS;
  }

  abstract get isPending(): boolean;
  abstract cancel(): void;

  protected call(callback: () => void): void {
    if (this.repeats) this.list.add(this);
    else this.list.remove(this);
    if (this.owner.isDead || this.isBlocked) return;
    try {
      this.scope.runInAsyncScope(() => currentInterval.run(this.repeats ? this : undefined, callback));
    } catch (error) {
      this.owner.onError(error);
    }
  }
}

/** Any of Node's own, however it was set: by the global functions, by node:timers/promises, or by an AbortSignal. */
export class RealTimer extends WorkerTimer {
  /** Whether its real wait is over. */
  isRipe: boolean;
  private hasFired = false;
  private readonly callback: (...args: unknown[]) => void;

  constructor(
    list: TimerList,
    owner: TimerOwner,
    private readonly timer: NodeTimer,
  ) {
    super(list, owner, timer._idleTimeout, timer._repeat !== null);
    this.callback = timer._onTimeout;
    this.isRipe = this.delayMs <= 1;
    this.takeOver();
    timer.refresh = () => this.refresh();
  }

  get isPending(): boolean {
    return !this.timer._destroyed;
  }

  cancel(): void {
    this.timer.close();
    this.list.remove(this);
  }

  fire(): void {
    const { timer } = this;
    const args = timer._timerArgs ?? [];
    if (this.repeats) this.restart();
    else timer.close();
    this.hasFired = true;
    this.call(() => this.callback.apply(timer, args));
  }

  /** It is made to repeat, so that Node ends it only when its owner clears it. */
  private takeOver(): void {
    this.timer._repeat = this.timer._idleTimeout = this.delayMs;
    this.timer._onTimeout = () => {
      if (!this.isRipe || !this.list.isHolding) this.list.ripen(this);
    };
  }

  private restart(): void {
    this.isRipe = this.delayMs <= 1;
    (Object.getPrototypeOf(this.timer) as NodeTimer).refresh.call(this.timer);
  }

  /** As Node's, it also starts one that has fired, but not one that was cleared. */
  private refresh(): NodeTimer {
    if (this.owner.isDead || (!this.isPending && (!this.hasFired || this.repeats))) return this.timer;
    this.hasFired = false;
    this.takeOver();
    this.restart();
    this.list.add(this);
    return this.timer;
  }
}

/** One of Jest's, Vitest's or sinon's, which fires when the fake clock is moved. */
export class FakeTimer extends WorkerTimer {
  id: unknown;
  /** On the fake clock, which the test may move too. */
  callAt: number;

  constructor(
    list: TimerList,
    owner: TimerOwner,
    private readonly clock: FakeClock,
    delayMs: number,
    repeats: boolean,
  ) {
    super(list, owner, delayMs, repeats);
    this.callAt = clock.now + delayMs;
  }

  get isPending(): boolean {
    return true;
  }

  /** For one that its owner has cleared. */
  forget(): void {
    this.list.remove(this);
  }

  cancel(): void {
    this.forget();
    this.clock[this.repeats ? "clearInterval" : "clearTimeout"](this.id);
  }

  wrap(callback: (...args: unknown[]) => void): (...args: unknown[]) => void {
    return (...args) => {
      this.callAt = this.clock.now + this.delayMs;
      this.call(() => callback(...args));
    };
  }

  update(now: number): void {
    this.dueAt = now + Math.max(0, this.callAt - this.clock.now);
  }
}

export class TimerList {
  now = 0;
  lastSerial = 0;
  /** Whether a real timer waits for the scheduler once it is ripe. */
  isHolding = false;
  /** With these, no timer needs a real wait. */
  fakeTimers: FakeTimers | undefined;
  onChange = (): void => {};
  private readonly all = new Set<WorkerTimer>();
  private sweepAt = 100;

  add(timer: WorkerTimer): void {
    timer.serial = ++this.lastSerial;
    timer.dueAt = this.now + timer.delayMs;
    // Nothing tells us when one is cleared.
    if (this.all.size >= this.sweepAt) this.sweepAt = 100 + 2 * this.sweep().length;
    this.all.add(timer);
    this.onChange();
  }

  remove(timer: WorkerTimer): void {
    this.all.delete(timer);
  }

  ripen(timer: RealTimer): void {
    timer.isRipe = true;
    if (!this.isHolding) this.fire(timer);
    this.onChange();
  }

  /** Soonest first. */
  pending(): WorkerTimer[] {
    const timers = this.sweep().filter((timer) => !timer.isTimeLimit() && !timer.isBlocked);
    for (const timer of timers) if (timer instanceof FakeTimer) timer.update(this.now);
    return timers.sort((a, b) => a.dueAt - b.dueAt || a.serial - b.serial);
  }

  advanceTo(time: number, except: string[]): boolean {
    const due = this.pending().filter(({ dueAt, worker }) => dueAt <= time && !except.includes(worker!));
    const real = due.filter((timer) => timer instanceof RealTimer);
    if (this.fakeTimers) {
      const durationMs = Math.max(0, time - this.now);
      this.now += durationMs;
      this.fakeTimers.advanceTimersByTime(durationMs);
    } else if (!this.isHolding || !real[0]?.isRipe) return false;
    for (const timer of this.fakeTimers ? real : real.slice(0, 1)) if (timer.isPending) this.fire(timer);
    return true;
  }

  fire(timer: RealTimer): void {
    this.now = Math.max(this.now, timer.dueAt);
    timer.fire();
  }

  flushFakes(): void {
    this.fakeTimers?.advanceTimersByTime(0);
  }

  cancelAllOf(owner: TimerOwner): void {
    for (const timer of this.all) if (timer.owner === owner) timer.cancel();
  }

  /** From now on they fire by themselves. */
  release(): void {
    this.isHolding = false;
    this.fakeTimers = undefined;
  }

  private sweep(): WorkerTimer[] {
    for (const timer of this.all) if (!timer.isPending) this.all.delete(timer);
    return [...this.all];
  }
}
