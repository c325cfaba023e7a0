// Lets workers go on one gate at a time, in a fixed order, and moves the clock only when none can do more.
import type { Queue } from "../../engine/queue";
import type { Sandbox } from "../../sandbox/sandbox";
import { deferred } from "../../util/deferred";
import { clearTimeout, nextLoopTurn, realNow, setTimeout } from "../../util/real-time";
import { SECOND } from "../../util/units";
import { ClockMover } from "./clock-mover";
import { type ConsumerActivity, LEFT_ALONE_MS } from "./consumer-activity";
import { Patience, type WorkerWait } from "./patience";
import type { PendingTimer } from "./probe";
import type { SchedulerGate, Worker } from "./worker";

/** Turns of the event loop. A reply takes one to be read, and the next request another. */
const QUIET_TURNS = 2;
/** A request may take for ever, as when a rule delays it or it pushes to a worker that is waiting at a gate. */
const MAX_UNQUIET_MS = SECOND;
/** A scenario in another process is taken to have finished its set-up after this long without a call. */
const SCENARIO_SILENCE_MS = 25;
const UNSEEN_WORK_MS = 500;
/** After this many calls have failed in a row, only the end of an outage can help. */
const MAX_FAILED_CALLS = 30;

interface Waiter {
  /** Whether it waits only until the clock would have to move. */
  keepsTime: boolean;
  resolve(): void;
}

export class Scheduler {
  readonly patience = new Patience();
  /** Under the explorer it is always at work, and lets only one worker run at a time. */
  isExploring = false;
  /** The worker that went on last. */
  current: Worker | undefined;
  /** What it is waiting for now, if anything. */
  wait: WorkerWait | undefined;
  /** Calls that have failed since the queues last changed. */
  failedCalls = 0;
  /** The longest that a busy worker has been known to be asleep. */
  longestSleepMs = 0;
  /** When the test itself last made a call, in real time. */
  scenarioActiveAt = 0;
  /** Called before the clock passes the leases of messages that these workers were given. */
  onJump: (workers: Worker[]) => void = () => {};
  /** By queue: its revision when it had ready messages and still gave none, as a FIFO queue may. */
  readonly blockedAt = new WeakMap<Queue, string>();
  private readonly waiters = new Set<Waiter>();
  private readonly mover: ClockMover;
  private clockRuns = 0;
  private changes = 0;
  private changedAt = realNow();
  private changed = deferred();
  private isRunning = false;

  constructor(
    private readonly sandbox: Sandbox,
    private readonly consumers: ConsumerActivity,
    private readonly workers: Worker[],
    private readonly queuesRead: Set<Queue>,
  ) {
    this.mover = new ClockMover(sandbox.engine, this.patience, workers, queuesRead);
  }

  get isActive(): boolean {
    return (this.isExploring || this.waiters.size + this.clockRuns > 0) && !this.sandbox.closing.isLatched;
  }

  /** Anything that may change what it would do next calls this. */
  wake(): void {
    this.changes++;
    this.changedAt = realNow();
    this.changed.resolve();
    if (!this.isRunning && this.isActive) void this.run();
  }

  /** Calls back once the workers have done all that they can. Returns the way to stop waiting. */
  whenIdle(resolve: () => void, keepsTime = false): () => void {
    const waiter = { resolve, keepsTime };
    this.waiters.add(waiter);
    this.wake();
    return () => {
      this.waiters.delete(waiter);
      this.wake();
    };
  }

  /** For a caller that moves the clock itself. Returns the way to give it back. */
  leaveClock(): () => void {
    this.clockRuns++;
    return () => {
      this.clockRuns--;
      this.wake();
    };
  }

  /** Those at gates, and long polls. */
  get waitingRequests(): number {
    return this.workers.reduce(
      (total, { gates }) => total + gates.filter(({ isStep, isSleep }) => !isStep && !isSleep).length,
      this.sandbox.longPolls,
    );
  }

  /** Keeps all its gates shut until its leases have ended. */
  stall(worker: Worker): void {
    const { probe } = this.patience;
    worker.stalledUntil = worker.leasedUntil!;
    if (!probe || probe.skipsWaits) return;
    const endsAt = probe.now + worker.stalledUntil - this.sandbox.engine.clock.now();
    worker.overdueTimers = probe
      .timers()
      .filter((timer) => timer.worker === worker.id && timer.dueAt <= endsAt);
  }

  noteQueuesChanged(): void {
    for (const worker of this.workers) worker.repeats.clear();
    this.patience.changedAt = realNow();
    this.failedCalls = this.mover.timersSinceChange = 0;
    this.wake();
  }

  canDeliver(queue: Queue): boolean {
    return (
      !queue.isDeleted &&
      !queue.isPaused &&
      queue.counts().ready > 0 &&
      this.blockedAt.get(queue) !== queue.revision
    );
  }

  /** Whether anything could happen before this worker's next step, if it were to wait. */
  canBeOvertaken(worker: Worker): boolean {
    const isAnyReady = [...this.queuesRead].some((queue) => this.canDeliver(queue));
    return this.free.some(
      (one) =>
        one.gates.some((gate) => !gate.isOvertaken && this.hasWork(gate)) ||
        (one !== worker &&
          (one.runningSteps > 0 || (!one.isParked && (isAnyReady || one.messages.size > 0)))),
    );
  }

  /** Whether a gate needs no turn, which is so outside the explorer for all that have something to do. */
  isOpen(gate: SchedulerGate): boolean {
    return !this.isExploring && (!this.isActive || this.hasWork(gate));
  }

  hasWork(gate: SchedulerGate): boolean {
    if (gate.wakesAt !== undefined) return gate.wakesAt <= this.sandbox.engine.clock.now();
    return gate.queues
      ? gate.queues().some((queue) => this.canDeliver(queue))
      : this.patience.allowsRepeat(gate, false);
  }

  /** Whether the code of the workers that we can see has run as far as it can. */
  get isQuiet(): boolean {
    return this.patience.probe?.isQuiet(this.waitingRequests) ?? true;
  }

  private get movesClock(): boolean {
    return this.clockRuns === 0 && realNow() - this.consumers.steppedAt > LEFT_ALONE_MS;
  }

  private get free(): Worker[] {
    return this.workers.filter(({ stalledUntil }) => stalledUntil === undefined);
  }

  private async run(): Promise<void> {
    this.isRunning = true;
    for (const { requests } of this.workers) for (const request of requests) request.endWait();
    try {
      while (await this.untilQuiet()) await this.move();
    } catch (error) {
      this.sandbox.engine.report(error);
    }
    this.isRunning = false;
    for (const worker of this.workers) if (!worker.isDead) for (const gate of [...worker.gates]) gate.open();
  }

  /** Resolves with whether there is still reason to go on. */
  private async untilQuiet(): Promise<boolean> {
    const deadline = realNow() + MAX_UNQUIET_MS;
    for (
      let quietTurns = 0, turns = 1;
      quietTurns < QUIET_TURNS && this.isActive && realNow() < deadline;
      turns++
    ) {
      const { changes } = this;
      await (turns % 20 === 0 ? this.pause(1) : nextLoopTurn());
      const isQuiet = this.isQuiet && !this.consumers.isBusy;
      quietTurns = isQuiet && changes === this.changes ? quietTurns + 1 : 0;
    }
    return this.isActive;
  }

  /** Does the first of these that can be done. */
  private move(): Promise<unknown> | void {
    const { patience, free } = this;
    const { engine } = this.sandbox;
    this.wait = undefined;
    const silenceMs = this.scenarioActiveAt + SCENARIO_SILENCE_MS - realNow();
    if (!patience.probe && this.waiters.size === 0 && silenceMs > 0) return this.pause(silenceMs);
    const outageEnd = this.failedCalls > MAX_FAILED_CALLS && this.movesClock && engine.clock.nextTimedStep();
    if (outageEnd) return this.jumpTo(outageEnd.time);

    const overdue = free.find(({ overdueTimers }) => overdueTimers.length > 0)?.overdueTimers.shift();
    if (overdue) return patience.probe!.fire(overdue);

    const gates = this.gatesInOrder(free);
    const calls = gates.filter((gate) => !gate.queues && !gate.isOvertaken && this.hasWork(gate));
    // A running step may be waiting for a call of its own, and its heartbeat must get through.
    const withinStep = calls.find(
      ({ worker, cameInStep }) =>
        worker.runningSteps > 0 && (cameInStep || !patience.concurrency.isSeenIn(worker)),
    );
    const sleep =
      this.isExploring && withinStep && this.ifItCanEnd(patience.beforeOwnGates(withinStep.worker));
    if (withinStep) return sleep ? this.waitFor(sleep) : this.open(withinStep);
    const brief =
      this.isExploring &&
      firstOf(
        free,
        (worker) =>
          this.ifItCanEnd(patience.beforeOthers(worker)) ??
          patience.beforeAnyGate(worker, this.isNeeded(worker)),
      );
    if (brief) return this.waitFor(brief);

    const polls = gates
      .filter(({ queues }) => queues)
      .sort((a, b) => a.worker.lastServed - b.worker.lastServed);
    const gate =
      calls[0] ??
      polls.find((one) => this.hasWork(one)) ??
      polls.find((one) => patience.allowsRepeat(one, false));
    if (gate) return this.open(gate);

    const overtaken = gates.find(({ isOvertaken }) => isOvertaken);
    const others = free.filter((worker) => worker !== overtaken?.worker);
    const before = this.clockRuns > 0 ? "beforeClockRun" : "beforeTime";
    const wait = firstOf(others, (worker) =>
      this.ifItCanEnd(patience[before](worker, this.isNeeded(worker)), !overtaken),
    );
    // One that is overtaken may have a lock that the other is waiting for.
    if (wait && !(overtaken && wait.worker.runningSteps > 0 && !wait.timer))
      return this.waitFor(wait, !overtaken);
    return overtaken ? this.open(overtaken) : this.moveWhenIdle(polls);
  }

  private moveWhenIdle(polls: SchedulerGate[]): Promise<unknown> | void {
    const { clock } = this.sandbox.engine;
    const stalled = this.workers.find(({ stalledUntil = Infinity }) => stalledUntil <= clock.now());
    if (stalled) return void (stalled.stalledUntil = undefined);
    const poll = this.isExploring && polls.find((one) => this.patience.allowsRepeat(one, true));
    if (poll) return this.open(poll);
    // As a supervisor does when the grace period is over.
    const stubborn = this.free.find(({ state }) => state === "stopping");
    const grace = stubborn && this.patience.beforeKill(stubborn);
    if (grace) return this.waitFor(grace);
    if (stubborn) return Object.assign(stubborn, { wasTooSlow: true }).kill("crash");

    const time = this.movesClock ? this.mover.nextEventTime() : Infinity;
    const done = [...this.waiters].filter(
      ({ keepsTime }) => keepsTime || (time === Infinity && this.movesClock),
    );
    for (const waiter of done) {
      this.waiters.delete(waiter);
      waiter.resolve();
    }
    if (done.length > 0) return;
    const { probe } = this.patience;
    // With no workers of ours, any timer may be a worker's.
    const isWanted = ({ worker }: { worker?: string }): boolean => worker === undefined;
    const ownTimer = probe?.skipsWaits && this.movesClock && probe.timers().find(isWanted);
    // The scenario may be waiting for a database, and that must not seem to take as long as its time limit.
    const graceMs =
      ownTimer && probe.hasUnseenWork()
        ? this.changedAt + Math.min(ownTimer.dueAt - probe.now, UNSEEN_WORK_MS) - realNow()
        : 0;
    if (graceMs > 0 && time === Infinity) return this.pause(graceMs);
    const timerTime = ownTimer ? clock.now() + ownTimer.dueAt - probe.now : Infinity;
    return Math.min(time, timerTime) < Infinity
      ? this.jumpTo(Math.min(time, timerTime))
      : this.pause(this.movesClock ? Infinity : LEFT_ALONE_MS);
  }

  /** The current worker's first, and each worker's in the order in which they came, unless that was a race. */
  private gatesInOrder(workers: Worker[]): SchedulerGate[] {
    const { current } = this;
    const living = workers.filter(({ isDead }) => !isDead);
    return living
      .toSorted((a, b) => Number(b === current) - Number(a === current))
      .flatMap((worker) =>
        this.patience.concurrency.isSeenIn(worker) ? worker.gates.toSorted(inFixedOrder) : worker.gates,
      );
  }

  private isNeeded(worker: Worker): boolean {
    return [...worker.queuesRead].some((queue) => this.canDeliver(queue));
  }

  private open(gate: SchedulerGate): void {
    this.current = gate.worker;
    gate.open();
  }

  private ifItCanEnd(wait: WorkerWait | undefined, withClock = true): WorkerWait | undefined {
    const needsClock = wait?.timer && this.patience.probe!.isOnClock;
    return needsClock && !(withClock && this.movesClock) ? undefined : wait;
  }

  private async waitFor(wait: WorkerWait, withClock = true): Promise<void> {
    const { worker, timer, realMs } = (this.wait = wait);
    const { probe } = this.patience;
    if (!probe || !timer) return this.pause(realMs);
    if (!this.isExploring && !probe.isOnClock) return this.waitForOwnFiring(wait, timer);
    if (!probe.skipsWaits) this.longestSleepMs = Math.max(this.longestSleepMs, timer.dueAt - probe.now);
    const next = probe.timers().find((one) => probe.skipsWaits || !this.stalledIds.includes(one.worker!))!;
    if (next.worker === worker.id && probe.skipsWaits) worker.idleTimers++;
    if (probe.skipsWaits && withClock && this.movesClock) {
      const time = this.sandbox.engine.clock.now() + next.dueAt - probe.now;
      return this.mover.advanceTo(Math.min(time, this.mover.nextEventTime()));
    }
    const owner = this.workers.find(({ id }) => id === next.worker);
    if (owner && this.patience.skipsPause(owner, next)) probe.skipTo(next);
    else if (!probe.advanceTo(next.dueAt, this.stalledIds)) return this.pause(realMs);
    if (next.worker === worker.id && !probe.skipsWaits) worker.idleTimers++;
  }

  /** Outside the explorer a timer is not held back, so we can only see that it has fired. */
  private async waitForOwnFiring({ worker, realMs }: WorkerWait, { serial }: PendingTimer): Promise<void> {
    await this.pause(realMs);
    if (!this.patience.probe!.timers().some((one) => one.serial === serial)) worker.idleTimers++;
  }

  private get stalledIds(): string[] {
    return this.workers.flatMap(({ id, stalledUntil }) => (stalledUntil === undefined ? [] : id));
  }

  private jumpTo(time: number): Promise<void> {
    this.failedCalls = 0;
    if (!this.patience.probe?.skipsWaits) this.onJump(this.free);
    return this.mover.jumpTo(time);
  }

  private async pause(durationMs: number): Promise<void> {
    const { promise, resolve } = (this.changed = deferred());
    const timer = durationMs < Infinity ? setTimeout(resolve, durationMs) : undefined;
    await promise;
    clearTimeout(timer);
  }
}

/** Calls that no fault can strike come first. */
function inFixedOrder(a: SchedulerGate, b: SchedulerGate): number {
  return Number(!a.isAboutQueue) - Number(!b.isAboutQueue) || Number(a.key > b.key) - Number(a.key < b.key);
}

function firstOf(
  workers: Worker[],
  waitOf: (worker: Worker) => WorkerWait | undefined,
): WorkerWait | undefined {
  const waits = workers.flatMap((worker) => waitOf(worker) ?? []);
  // A worker that is silent for good must not keep another's timers from firing.
  return waits.find(({ timer }) => timer) ?? waits.sort((a, b) => a.realMs - b.realMs)[0];
}
