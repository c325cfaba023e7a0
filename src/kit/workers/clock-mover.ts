// Moves message time for the scheduler, and the workers' skipped timers with it.
import type { Engine } from "../../engine/engine";
import type { Queue } from "../../engine/queue";
import type { Patience } from "./patience";
import type { Worker } from "./worker";

/** Before a jump. After that many the rest fire all at once. */
const MAX_TIMERS_IN_STEP = 200;

export class ClockMover {
  /** Since the queues last changed. */
  timersSinceChange = 0;

  constructor(
    private readonly engine: Engine,
    private readonly patience: Patience,
    private readonly workers: Worker[],
    private readonly queuesRead: Set<Queue>,
  ) {}

  /** When a message next appears in a queue that is read, a stall or a sleep ends, or the service goes on with a task. */
  nextEventTime(): number {
    const { clock } = this.engine;
    const stop = clock.nextTimedStep();
    const queues = [...this.queuesRead].filter(({ isDeleted }) => !isDeleted);
    const isStopAwaited = stop?.timedStep === "task" || queues.some((queue) => queue.counts().ready > 0);
    const wakings = this.workers.flatMap(({ stalledUntil = 0, timedSleeps }) => [
      stalledUntil,
      ...timedSleeps.map(({ wakesAt }) => wakesAt!),
    ]);
    return Math.min(
      ...queues.map(({ contents }) => contents.index.nextToAppear()?.visibleAt ?? Infinity),
      ...wakings.filter((time) => time > clock.now()),
      stop && isStopAwaited ? stop.time : Infinity,
    );
  }

  /** Timers that are skipped fire on the way, each at its own time. */
  jumpTo(time: number): Promise<void> {
    const { probe } = this.patience;
    const [next] = probe?.skipsWaits && this.timersSinceChange++ < MAX_TIMERS_IN_STEP ? probe.timers() : [];
    return this.advanceTo(next ? Math.min(time, this.engine.clock.now() + next.dueAt - probe!.now) : time);
  }

  /** It stops early at a timer that the server keeps, since that may be a worker's heartbeat. */
  async advanceTo(time: number): Promise<void> {
    const { probe } = this.patience;
    const { clock, store } = this.engine;
    const stop = clock.nextTimedStep();
    const durationMs = Math.max(
      0,
      Math.min(time, stop?.timedStep === "timer" ? stop.time : time) - clock.now(),
    );
    await clock.advance(durationMs);
    store.saveCheckpoint();
    if (probe?.skipsWaits) probe.advanceTo(probe.now + durationMs, []);
  }
}
