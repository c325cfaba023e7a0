// Timers on message time, for a client in another process whose own sleeps are to follow it.
import type { Alarm, Clock } from "../../engine/clock";
import { ControlError } from "../../util/control-error";
import { type Deferred, deferred } from "../../util/deferred";
import { clearTimeout, setTimeout } from "../../util/real-time";
import { readDuration } from "../../util/schema/checks";
import { SECOND } from "../../util/units";
import type { Kit } from "../kit";
import { type Scope } from "../scope";
import { poolOf } from "../workers/operations";
import type { PendingTimer, WorkerProbe } from "../workers/probe";
import type { Worker } from "../workers/worker";

const MAX_TIMERS = 10_000;
/** How long a move of the clock waits for a timer's callback, which may be stuck or have lost its process. */
const MAX_CALLBACK_MS = 2 * SECOND;

interface Timer {
  serial: number;
  delayMs: number;
  worker: Worker | undefined;
  /** A heartbeat or a time limit: its worker is not asleep, so the clock is not moved for its sake. */
  isBackground: boolean;
  alarm: Alarm;
  hasRung: boolean;
  due: Deferred<void>;
  removed: Deferred<void>;
}

const byKit = new WeakMap<Kit, MessageTimers>();

/** It is also the scheduler's probe, which tells a worker that is asleep from one that is at work. */
class MessageTimers implements WorkerProbe {
  readonly skipsWaits = true;
  readonly isOnClock = true;
  lastSerial = 0;
  onChange = (): void => {};
  private readonly byId = new Map<string, Timer>();

  private readonly clock: Clock;

  constructor(private readonly kit: Kit) {
    this.clock = kit.sandbox.engine.clock;
  }

  get now(): number {
    return this.clock.now();
  }

  set(delayMs: number, worker: Worker | undefined, isBackground: boolean): string {
    if (this.byId.size >= MAX_TIMERS)
      throw new ControlError("Conflict", `A sandbox may have ${MAX_TIMERS} timers at a time.`);
    const serial = ++this.lastSerial;
    const alarm = this.clock.setAlarm(this.now + delayMs, () => this.ring(timer), "timer");
    const timer: Timer = {
      serial,
      delayMs,
      worker,
      isBackground,
      alarm,
      hasRung: false,
      due: deferred(),
      removed: deferred(),
    };
    const stopListening = worker?.ordered.listen(() => worker.isDead && this.remove(timer));
    void timer.removed.promise.then(stopListening);
    this.byId.set(String(serial), timer);
    this.onChange();
    return String(serial);
  }

  find(id: string): Timer {
    const timer = this.byId.get(id);
    if (!timer) throw new ControlError("NotFound", `There is no timer ${id}.`);
    return timer;
  }

  remove({ serial, alarm, removed }: Timer): void {
    this.byId.delete(String(serial));
    this.clock.cancel(alarm);
    removed.resolve();
    this.onChange();
  }

  clear(): void {
    for (const timer of this.byId.values()) this.remove(timer);
  }

  timers(): PendingTimer[] {
    return [...this.byId.values()]
      .filter(({ hasRung, isBackground, worker }) => !hasRung && !isBackground && !worker?.isDead)
      .map(pendingOf)
      .sort((a, b) => a.dueAt - b.dueAt);
  }

  // Only the clock fires these timers, and nothing else of their process can be seen.
  advanceTo = (): boolean => true;
  fire = (): void => {};
  skipTo = (): void => {};
  isQuiet = (): boolean => true;
  isRequesting = (): boolean => false;
  hasUnseenWork = (): boolean => true;

  private ring(timer: Timer): void {
    if (timer.worker?.isDead) return this.remove(timer);
    timer.hasRung = true;
    timer.due.resolve();
    // Its callback makes a request, which these two hold until the clock has stopped. Both stop it at each timer.
    if (timer.isBackground && (this.kit.gate.opened || this.kit.workers?.scheduler.isExploring)) return;
    const limit = setTimeout(timer.removed.resolve, MAX_CALLBACK_MS).unref();
    this.clock.pauseAdvance(timer.removed.promise.then(() => clearTimeout(limit)));
  }
}

function pendingOf({ serial, delayMs, worker, alarm }: Timer): PendingTimer {
  return { worker: worker?.id, dueAt: alarm.time, serial, delayMs, repeats: false };
}

function timersOf(kit: Kit): MessageTimers {
  if (!byKit.has(kit)) {
    const timers = new MessageTimers(kit);
    kit.sandbox.interruption.listen(() => timers.clear());
    byKit.set(kit, timers);
  }
  return byKit.get(kit)!;
}

export function setTimer(
  { kit }: Scope,
  input: { delay: string; worker?: string; background?: boolean },
): { id: string } {
  const { background = false } = input;
  const timers = timersOf(kit);
  const worker = input.worker === undefined ? undefined : poolOf(kit).find(input.worker);
  const pool = kit.workers;
  if (worker && background) worker.hasHeartbeat = true;
  if (pool && !background && !pool.scheduler.patience.probe) {
    pool.scheduler.patience.probe = timers;
    timers.onChange = () => pool.scheduler.wake();
    for (const { last } of pool.workers) last.time = timers.now;
  }
  return { id: timers.set(readDuration(input.delay, "delay")!, worker, background) };
}

export async function waitForTimer({ kit, context }: Scope, { id }: { id: string }): Promise<void> {
  const timers = timersOf(kit);
  const timer = timers.find(id);
  const stopListening = context.connection.onGone(() => timers.remove(timer));
  await Promise.race([timer.due.promise, timer.removed.promise]);
  stopListening();
  if (!timer.hasRung) throw new ControlError("NotFound", `Timer ${id} was removed before it was due.`);
}

export function removeTimer({ kit }: Scope, { id }: { id: string }): void {
  const timers = timersOf(kit);
  const timer = timers.find(id);
  if (timer.worker && !timer.hasRung)
    poolOf(kit).scheduler.patience.backOffs.noteWork(timer.worker, pendingOf(timer));
  timers.remove(timer);
}
