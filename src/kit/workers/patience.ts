// Whether a worker may still do something of its own accord, and so for what the scheduler must wait.
import { realNow } from "../../util/real-time";
import { HOUR, SECOND } from "../../util/units";
import { BackOffDetector } from "./back-off";
import { ConcurrencyDetector } from "./concurrency";
import type { PendingTimer, WorkerProbe } from "./probe";
import type { SchedulerGate, Worker } from "./worker";

/** For a timer to fire, for real time to pass, or whichever comes first. Any call or step ends it too. */
export interface WorkerWait {
  worker: Worker;
  timer?: PendingTimer;
  realMs: number;
}

/** How long the others wait for a step, which may itself be waiting for a lock that one of them has. */
const STEP_ALONE_MS = 500;
/** The same for a worker that is silent outside any step. */
const SILENT_ALONE_MS = 2.5 * SECOND;
/** A step's timer that is longer may be a time limit on a call or step inside it. */
const BRIEF_SLEEP_MS = 50;
/** A timer that is further than this from its worker's last call is taken for housekeeping. */
const TIMER_HORIZON_MS = { real: 5 * SECOND, skipped: HOUR };
/** The same for an idle worker outside a search, where a wait has only a few seconds by default. */
const IDLE_HORIZON_MS = 1.5 * SECOND;
const MAX_IDLE_TIMERS = 3;
/** With skipped pauses, a count keeps the machine's speed from deciding how long a worker polls on. */
const MAX_SKIPPED_POLLS = 25;
/** For a worker that polls on with a message in hand, and whose handler we cannot see. */
const HANDLER_START_MS = 10;
/** For a concurrent worker's next poll, or for the next move of one of its handlers. */
const CONCURRENT_MS = 500;

/** A search is quick until that has misled it. A failure is always confirmed at the last level. */
const LEVELS = {
  quick: { repeats: 3, holdingMs: 30, idleMs: 0, pollOnMs: 0, stoppingMs: 30 },
  patient: { repeats: 10, holdingMs: 1.5 * SECOND, idleMs: 50, pollOnMs: 0, stoppingMs: 1.5 * SECOND },
  persistent: { repeats: 10, holdingMs: 1.5 * SECOND, idleMs: 50, pollOnMs: 300, stoppingMs: 5 * SECOND },
};
export type PatienceLevel = keyof typeof LEVELS;

export class Patience {
  /** Only a search sets it. */
  level: PatienceLevel | undefined;
  probe: WorkerProbe | undefined;
  concurrency = new ConcurrencyDetector();
  backOffs = new BackOffDetector();
  /** When the queues last changed, in real time. */
  changedAt = realNow();

  private get limits(): (typeof LEVELS)["quick"] {
    return LEVELS[this.level ?? "patient"];
  }

  private get isPatient(): boolean {
    return this.level !== "quick";
  }

  /** Whether the workers are in another process. */
  private get isRemote(): boolean {
    return !this.probe || this.probe.isOnClock === true;
  }

  private get seesAll(): boolean {
    return this.probe !== undefined && !this.probe.hasUnseenWork();
  }

  /**
   * Whether a gate that came to nothing last time is still opened. An empty poll is answered once after each change,
   * since a worker may act on that, and a patient run goes on for one that acts after several.
   */
  allowsRepeat({ worker, key, queues, waitsForever }: SchedulerGate, pollsOn: boolean): boolean {
    const count = worker.repeats.get(key) ?? 0;
    if (!queues) return count < this.limits.repeats || worker.messages.size > 0;
    if (waitsForever) return false;
    if (count === 0) return true;
    if (!pollsOn || !this.isPatient) return false;
    const isHolding = worker.messages.size > 0;
    return (isHolding && count < LEVELS.quick.repeats) || this.mayPollOn(count);
  }

  /** What its own gates wait for, so that a crash at one of them does not cut a fake database's write in half. */
  beforeOwnGates(worker: Worker): WorkerWait | undefined {
    if (worker.runningSteps === 0) return undefined;
    const { serial, time } = worker.last;
    const timer = this.timersOf(worker).find((one) => !one.repeats && one.serial > serial);
    return timer && timer.dueAt - time <= BRIEF_SLEEP_MS ? { worker, timer, realMs: Infinity } : undefined;
  }

  noteGates(worker: Worker): void {
    if (!this.isRemote) return;
    this.concurrency.look(worker);
    for (const timer of this.timersOf(worker)) this.backOffs.noteWork(worker, timer);
  }

  /** What all gates wait for, so that a race between a worker's poll and its handlers does not decide their order. */
  beforeAnyGate(worker: Worker, isNeeded: boolean): WorkerWait | undefined {
    const { concurrency } = this;
    const isRunning = worker.state === "running";
    // One that is stopping polls no more, but its handlers still race each other.
    const mayRace = isRunning ? concurrency.isPossibleIn(worker) : concurrency.isSeenIn(worker);
    if (!this.isRemote || worker.isDead || !mayRace) return undefined;
    const lacksHandler = worker.activities < worker.openDeliveries;
    // Its poll may come only after a check of the queue, which goes first.
    const isChecking = worker.gates.some((gate) => gate.isAboutQueue && this.allowsRepeat(gate, false));
    const isPollDue = isNeeded && isRunning && !isChecking;
    const lacksPoll = isPollDue && worker.activities > 0 && worker.pollsWhileBusy && !worker.isPolling;
    if (!lacksHandler && !lacksPoll) return undefined;
    const wait = this.silence(worker, CONCURRENT_MS);
    if (wait) return wait;
    concurrency.noteVainWait(worker);
    if (lacksHandler) worker.openDeliveries = worker.activities;
    if (lacksPoll) worker.pollsWhileBusy = false;
    return undefined;
  }

  /** What the other workers' gates wait for, so that each run has the same order. */
  beforeOthers(worker: Worker): WorkerWait | undefined {
    if (worker.isDead) return { worker, realMs: Infinity };
    if (!this.isBusy(worker)) {
      const isUnseen =
        this.isRemote && worker.messages.size > 0 && worker.gates.every(({ queues }) => queues);
      return isUnseen ? this.silence(worker, HANDLER_START_MS) : undefined;
    }
    const [timer] = this.timersOf(worker);
    if (timer && timer.dueAt - worker.last.time <= STEP_ALONE_MS) return this.whileBusy(worker, timer);
    // A step may be waiting for one inside it, which is itself waiting for the others.
    if (this.seesAll && (timer || worker.gates.some((gate) => gate.cameInStep && gate.isOvertaken)))
      return undefined;
    if (!worker.hasCalled && !worker.hasStarted && !timer) return { worker, realMs: Infinity };
    if (this.isBackingOff(worker)) return undefined;
    return this.silence(worker, worker.runningSteps > 0 ? STEP_ALONE_MS : SILENT_ALONE_MS);
  }

  /** What the clock waits for. `isNeeded` if a message is ready that only this worker's next poll can take. */
  beforeTime(worker: Worker, isNeeded: boolean): WorkerWait | undefined {
    const timers = this.timersOf(worker);
    if (this.isBusy(worker)) return this.whileBusy(worker, timers[0]);
    if (isNeeded && worker.timedSleeps.length === 0 && (timers[0] || !worker.hasReturned))
      return { worker, timer: timers[0], realMs: Infinity };
    const timer = timers.find((one) => this.mayLeadToWork(worker, one));
    if (timer) return { worker, timer, realMs: Infinity };
    const { holdingMs, idleMs } = this.limits;
    if (this.seesAll)
      return this.isPatient && worker.messages.size > 0 ? this.silence(worker, idleMs) : undefined;
    return this.silence(worker, worker.messages.size > 0 ? holdingMs : idleMs);
  }

  /**
   * What a run of the clock waits for. A worker with a heartbeat loses nothing if time passes during a step, so a step
   * that only the test or a distant timer can end is not waited for.
   */
  beforeClockRun(worker: Worker, isNeeded: boolean): WorkerWait | undefined {
    const { hasHeartbeat, runningSteps, stepBeganAt, id } = worker;
    const isSoon = ({ dueAt }: PendingTimer): boolean => dueAt - this.probe!.now <= TIMER_HORIZON_MS.real;
    const isBlocked =
      hasHeartbeat &&
      runningSteps > 0 &&
      this.seesAll &&
      !this.probe!.isRequesting(id) &&
      !this.probe!.hasUsedThread?.(id, worker.inStepsSince) &&
      !this.timersOf(worker).some(isSoon);
    if (!isBlocked) return this.beforeTime(worker, isNeeded);
    const realMs = stepBeganAt + STEP_ALONE_MS - realNow();
    return realMs > 0 ? { worker, realMs } : undefined;
  }

  /** A quick run does not sit through a pause between polls, or a back-off with no message in hand, even on real timers. */
  skipsPause({ hasCalled, messages, runningSteps, last }: Worker, { serial }: PendingTimer): boolean {
    const followsEmptyPoll = last.wasEmptyPoll && serial > last.serial;
    const isBetweenMessages = hasCalled && runningSteps === 0 && (messages.size === 0 || followsEmptyPoll);
    return isBetweenMessages && !this.isPatient && this.seesAll && !this.probe!.skipsWaits;
  }

  /** For one that was told to stop and only polls. In another process, it may be cleaning up out of our sight. */
  beforeKill(worker: Worker): WorkerWait | undefined {
    return this.isRemote ? this.silence(worker, this.limits.stoppingMs) : undefined;
  }

  /** Whether it is in a step, or computing or asleep in the middle of its work. */
  private isBusy(worker: Worker): boolean {
    const sleepingSteps = worker.timedSleeps.filter(({ cameInStep }) => cameInStep).length;
    if (worker.runningSteps > sleepingSteps || this.probe?.isRequesting(worker.id)) return true;
    if (worker.isParked || (worker.hasReturned && worker.state === "running")) return false;
    const isStarting = !worker.hasCalled && !worker.hasStarted;
    if (!this.probe || isStarting || worker.messages.size > 0 || worker.state === "stopping") return true;
    const hasTimer = this.timersOf(worker).length > 0;
    // One that only sends may be waiting for its signal.
    if (worker.queuesRead.size === 0 && !worker.last.wasEmptyPoll) return !hasTimer && !this.seesAll;
    return !(worker.last.wasEmptyPoll && (hasTimer || this.seesAll));
  }

  private whileBusy(worker: Worker, timer: PendingTimer | undefined): WorkerWait {
    // It may be waiting for a database, and that must not seem to take as long as its time limit.
    if (timer && this.probe!.skipsWaits && !this.seesAll && !this.isBackingOff(worker)) {
      const wait = this.silence(worker, Math.min(timer.dueAt - worker.last.time, STEP_ALONE_MS));
      if (wait) return wait;
      const backOff = this.possibleBackOffOf(worker);
      if (backOff) this.backOffs.noteVainWait(worker, backOff);
    }
    return { worker, timer, realMs: Infinity };
  }

  /** Whether earlier runs have shown that nothing would come of waiting for it. */
  private isBackingOff(worker: Worker): boolean {
    const timer = this.possibleBackOffOf(worker);
    return timer !== undefined && this.backOffs.isPause(worker, timer);
  }

  /** In a quick run: its only timer, if it set that after its last call, and has no work in hand. */
  private possibleBackOffOf(worker: Worker): PendingTimer | undefined {
    const { state, hasCalled, messages, runningSteps, last } = worker;
    const [timer, ...others] = this.probe?.isOnClock && !this.isPatient ? this.timersOf(worker) : [];
    const isBetweenMessages = state === "running" && hasCalled && messages.size + runningSteps === 0;
    const isAlone = others.length === 0 && !this.concurrency.isSeenIn(worker);
    return timer && timer.serial > last.serial && isBetweenMessages && isAlone ? timer : undefined;
  }

  private mayLeadToWork(worker: Worker, { dueAt, serial, repeats }: PendingTimer): boolean {
    const { last, idleTimers, messages } = worker;
    const isSkippable = this.probe!.skipsWaits && (messages.size === 0 || worker.leasedUntil !== undefined);
    if (dueAt - last.time > TIMER_HORIZON_MS[isSkippable ? "skipped" : "real"]) return false;
    if (messages.size > 0) return true;
    if (!this.level && dueAt - last.time > IDLE_HORIZON_MS) return false;
    const isPauseBetweenPolls = last.wasEmptyPoll && !worker.isParked && serial > last.serial;
    if (isPauseBetweenPolls && this.mayPollOn(idleTimers)) return true;
    if (idleTimers >= (repeats ? 1 : MAX_IDLE_TIMERS)) return false;
    return this.isPatient || !isPauseBetweenPolls;
  }

  /** For a worker that acts only after many empty polls, as when its buffer must reach an age. */
  private mayPollOn(pollsSoFar: number): boolean {
    const { pollOnMs } = this.limits;
    if (pollOnMs > 0 && this.probe?.skipsWaits) return pollsSoFar < MAX_SKIPPED_POLLS;
    return realNow() - this.changedAt < pollOnMs;
  }

  /** Undefined once it has been silent for that long. */
  private silence(worker: Worker, durationMs: number): WorkerWait | undefined {
    // A quick run takes a timer that was set after its last call for a sleep, and not for a limit on unseen work.
    const isAsleep =
      this.probe?.isOnClock &&
      !this.isPatient &&
      this.timersOf(worker).some(({ serial }) => serial > worker.last.serial);
    const limitMs = isAsleep ? Math.min(durationMs, this.limits.holdingMs) : durationMs;
    const realMs = worker.last.realTime + limitMs - realNow();
    return realMs > 0 ? { worker, realMs } : undefined;
  }

  private timersOf({ id }: Worker): PendingTimer[] {
    return this.probe?.timers().filter(({ worker }) => worker === id) ?? [];
  }
}
