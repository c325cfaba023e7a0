// Moves a test's fake timers and message time in step, going on only when this process has nothing under way.
import { ControlError } from "../util/control-error";
import { UsageError } from "../util/errors";
import { nextLoopTurn, realNow, sleep } from "../util/real-time";
import { SECOND } from "../util/units";
import type { EventCounts } from "../kit/history/schemas";
import type { WorkerActivity } from "../kit/clock/schemas";
import { countsBetween } from "../kit/history/event-counts";
import { OutgoingRequests } from "./outgoing-requests";
import type { Transport } from "./transport";

/** What `jest` and `vi` both have. */
export interface FakeTimers {
  advanceTimersByTime(milliseconds: number): unknown;
  advanceTimersToNextTimer(): unknown;
}

/** Jest and Vitest both fake timers with @sinonjs/fake-timers, which marks each with its clock. */
export interface FakeClock {
  now: number;
  setTimeout(callback: () => void, delayMs: number): unknown;
  clearTimeout(timer: unknown): void;
  clearInterval(timer: unknown): void;
}

export function fakeClock(): FakeClock | undefined {
  return (globalThis.setTimeout as { clock?: FakeClock }).clock;
}

export function checkFakeTimers(timers: FakeTimers): FakeClock {
  if (typeof timers?.advanceTimersToNextTimer !== "function")
    throw new UsageError("The option \"timers\" must be Jest's `jest` or Vitest's `vi`.");
  const clock = fakeClock();
  if (!clock)
    throw new UsageError("The timers are not fake. Call useFakeTimers() before starting the worker.");
  return clock;
}

const REQUEST_PATIENCE_MS = 2 * SECOND;
/** A worker that polls without a pause is never quiet. It is idle after this many empty polls. */
const MAX_EMPTY_POLLS = 10;
const LOOKS_BEFORE_SLEEPING = 50;
/** Steps without work before they grow. Once in a run it is more, so that `findings` sees the true rate of polls. */
const EXACT_IDLE_STEPS = { once: 120, later: 20 };
/** While the workers are idle, a step lasts this share of the idle time so far, and at least a second. */
const STRIDE_SHARE = 1 / 50;
const MAX_REQUESTS_PER_STEP = 32;
/** A timer's delay has 31 bits. */
const MAX_STEP_MS = 2 ** 31 - 1;

export class TimedRun {
  private readonly clock: FakeClock;
  private readonly requests: OutgoingRequests;
  private exactIdleSteps = EXACT_IDLE_STEPS.once;

  constructor(
    private readonly transport: Transport,
    private readonly timers: FakeTimers,
    private readonly patienceMs = REQUEST_PATIENCE_MS,
  ) {
    this.clock = checkFakeTimers(timers);
    this.requests = new OutgoingRequests();
  }

  async run(durationMs: number): Promise<EventCounts> {
    try {
      return await this.steps(durationMs);
    } finally {
      this.requests.stop();
      await this.advanceServer(0).catch(() => {});
    }
  }

  private async steps(durationMs: number): Promise<EventCounts> {
    const first = await this.transport.call("holdRequests", {});
    let activity = await this.untilQuiet();
    let idleSpell = { work: activity.work, steps: 0, sinceMs: 0 };
    for (let elapsedMs = 0; elapsedMs < durationMs; idleSpell.steps++) {
      const untilEventMs = Math.max(1, (activity.nextEventMs ?? Infinity) - first.timeMs - elapsedMs);
      const limitMs = Math.min(durationMs - elapsedMs, untilEventMs, MAX_STEP_MS);
      // Never more than half way to an event, so that no timer that is due before it takes effect after it.
      const strideMs = Math.min(
        this.strideAfter(idleSpell.steps, elapsedMs - idleSpell.sinceMs),
        limitMs / 2,
      );
      elapsedMs += await this.fireTimers(limitMs, Math.floor(strideMs));
      await this.advanceServer(first.timeMs + elapsedMs - activity.timeMs);
      activity = await this.untilQuiet();
      // Nothing else sets message time back.
      if (activity.timeMs < first.timeMs + elapsedMs)
        throw new ControlError("Conflict", "The emulator was reset during the run.");
      if (activity.work !== idleSpell.work) idleSpell = { work: activity.work, steps: 0, sinceMs: elapsedMs };
    }
    return countsBetween(first.events, (await this.transport.call("holdRequests", {})).events);
  }

  /** While there are only empty polls, each seems to take longer, or a week of them would take hours. */
  private strideAfter(idleSteps: number, idleMs: number): number {
    if (idleSteps < this.exactIdleSteps) return 0;
    this.exactIdleSteps = EXACT_IDLE_STEPS.later;
    return Math.max(SECOND, idleMs * STRIDE_SHARE);
  }

  /** Fires the next timer, and if that comes early in the stride, the others in it. Returns the time that passed. */
  private async fireTimers(limitMs: number, strideMs: number): Promise<number> {
    const { clock, requests } = this;
    const start = clock.now;
    const maxBegun = requests.begun + MAX_REQUESTS_PER_STEP;
    this.fireNextWithin(limitMs);
    if (clock.now - start >= strideMs / 2) return clock.now - start;
    while (clock.now - start < strideMs && requests.begun < maxBegun) {
      await nextLoopTurn();
      this.fireNextWithin(start + strideMs - clock.now);
    }
    return clock.now - start;
  }

  private fireNextWithin(limitMs: number): void {
    const boundary = this.clock.setTimeout(() => {}, limitMs);
    this.timers.advanceTimersToNextTimer();
    this.clock.clearTimeout(boundary);
  }

  /** Leaves the server holding requests back. */
  private async untilQuiet(): Promise<WorkerActivity> {
    const { requests } = this;
    let last = { work: -1, begun: 0 };
    let progress = { deleted: -1, at: 0 };
    for (let looks = 1; ; looks++) {
      const activity = await this.transport.call("holdRequests", {});
      // Jest also fakes nextTick and setImmediate, which a request may be waiting for.
      this.timers.advanceTimersByTime(0);
      await nextLoopTurn();
      if (activity.isQuiet && requests.isIdle(activity.longPolls)) return activity;

      if (activity.work !== last.work) last = { work: activity.work, begun: requests.begun };
      if (requests.begun - last.begun >= MAX_EMPTY_POLLS) return activity;
      if (activity.events.deleted !== progress.deleted)
        progress = { deleted: activity.events.deleted, at: realNow() };
      if (realNow() - progress.at > this.patienceMs) {
        requests.giveUp();
        return activity;
      }
      if (looks % LOOKS_BEFORE_SLEEPING === 0) await sleep(1);
    }
  }

  private async advanceServer(durationMs: number): Promise<void> {
    await this.transport.call("advanceClock", { duration: `${Math.max(0, durationMs)}ms` });
  }
}
