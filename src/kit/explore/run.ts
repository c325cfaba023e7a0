// One run of a scenario, on fresh queues, under one plan.
import type { Sandbox } from "../../sandbox/sandbox";
import { deferred } from "../../util/deferred";
import { formatDuration } from "../../util/duration";
import { clearTimeout, realNow, setTimeout } from "../../util/real-time";
import { DAY, MINUTE, SECOND } from "../../util/units";
import type { TimelineEntry } from "../history/schemas";
import type { Timeline } from "../history/timeline";
import { Kit } from "../kit";
import type { EnabledProtocol } from "../scope";
import type { BackOffDetector } from "../workers/back-off";
import { ClockSkipper } from "../workers/clock-skipper";
import type { ConcurrencyDetector } from "../workers/concurrency";
import { poolOf } from "../workers/operations";
import type { PatienceLevel } from "../workers/patience";
import type { WorkerPool } from "../workers/pool";
import { describeLeftovers, describeWait } from "../workers/wording";
import { PlanExecutor, type SeenPoint } from "./plan-executor";
import type { PlannedFault } from "./types";

/** Where one run takes place. Each client of the search has its own way to make one. */
export interface RunEnvironment {
  sandbox: Sandbox;
  protocols: EnabledProtocol[];
  /** Runs the scenario, and rejects if that fails. `follow` takes any further sandbox that the scenario makes. */
  runScenario(follow: (sandbox: Sandbox) => void): Promise<unknown>;
  /** The scenario may still be running. */
  close(ending: RunEnding): Promise<void>;
}

export type RunEnding = "passed" | "failed" | "hung";

/** How long a run waits before it takes a worker to have finished. */
export interface RunPace {
  /** For workers of ours. */
  level: PatienceLevel;
  /** For other clients: how long one that polls on may be silent about a message before its lease is skipped. */
  calmMs: number;
  concurrency: ConcurrencyDetector;
  backOffs: BackOffDetector;
}

export interface Run {
  /** The faults that happened, and those whose calls never came. */
  faults: PlannedFault[];
  missed: PlannedFault[];
  ending: RunEnding;
  error: unknown;
  /** For a run that hung: its limit, and what it was waiting for. */
  hang?: { limit: string; state: string };
  points: SeenPoint[];
  timeline: TimelineEntry[];
  sent: number;
  hasWorkers: boolean;
  hasWorkerCall: boolean;
  /** The errors that workers died of by themselves. */
  crashes: string[];
  hasLateStep: boolean;
  hasRenewedAgain: boolean;
  /** Whether the clock took a message from a worker that then turned out to be still at work on it. */
  hasMisjudged: boolean;
  /** These two are of other clients: jumps of the clock, and the longest silence that one of them ended by itself. */
  skips: number;
  longestPauseMs: number;
}

export const DEFAULT_LIMITS = { idleMs: 10 * SECOND, totalMs: 2 * MINUTE };

interface TrackedSandbox {
  kit: Kit;
  pool: WorkerPool;
  timeline: Timeline;
  skipper: ClockSkipper;
}

export async function runOnce(
  environment: RunEnvironment,
  plan: PlannedFault[],
  pace: RunPace,
  timeoutMs: number | undefined,
): Promise<Run> {
  const executor = new PlanExecutor(plan, environment.protocols);
  const followed: TrackedSandbox[] = [];
  const ended = deferred<Pick<Run, "ending" | "error" | "hang">>();
  const follow = (sandbox: Sandbox): void => {
    const kit = Kit.of(sandbox);
    const pool = poolOf(kit);
    const skipper = new ClockSkipper(kit, pace.calmMs);
    followed.push({ kit, pool, skipper, timeline: executor.follow(kit) });
    kit.defaultWaitMs = DAY;
    pool.scheduler.patience.level = pace.level;
    pool.scheduler.patience.concurrency = pace.concurrency;
    pool.scheduler.patience.backOffs = pace.backOffs;
    pool.scheduler.isExploring = true;
    pool.failed.listen(() => ended.resolve({ ending: "failed", error: new Error(pool.failure) }));
    pool.firstAdded.listen(() => {
      void skipper.stop();
      sandbox.engine.clock.freeze();
      // Whether the set-up fell in this same millisecond must not decide the order of messages.
      void sandbox.engine.clock.advance(1);
    });
  };
  follow(environment.sandbox);
  const stopTiming = limitTime(executor, followed, timeoutMs, (hang) =>
    ended.resolve({ ending: "hung", error: undefined, hang }),
  );
  environment.runScenario(follow).then(
    () => ended.resolve({ ending: "passed", error: undefined }),
    (error: unknown) => ended.resolve({ ending: "failed", error }),
  );
  const outcome = await ended.promise;
  stopTiming();
  const run = { ...outcome, ...summarize(executor, followed) };
  for (const { kit, pool, skipper } of followed) {
    void skipper.stop();
    kit.chooseFault = undefined;
    pool.killAll();
  }
  await environment.close(outcome.ending);
  return run;
}

function summarize(executor: PlanExecutor, followed: TrackedSandbox[]): Omit<Run, "ending" | "error"> {
  const sum = (count: (one: TrackedSandbox) => number): number =>
    followed.reduce((total, one) => total + count(one), 0);
  const hasWorkers = followed.some(({ pool }) => pool.hasBeenUsed);
  const skips = sum(({ skipper }) => skipper.skips);
  const isAnyRefused = sum(({ kit }) => kit.recorder.history.counts.refused ?? 0) > 0;
  return {
    faults: executor.done,
    missed: [...executor.missed],
    points: [...executor.points],
    timeline: followed.flatMap(({ timeline }) => timeline.entries),
    sent: sum(({ timeline }) => timeline.messageCount),
    hasWorkers,
    hasWorkerCall: followed.some(({ pool }) => pool.calls.hasSeenCall),
    crashes: followed.flatMap(({ pool }) => pool.crashes.map(({ error }) => error)),
    hasLateStep: executor.hasLateStep,
    hasRenewedAgain: executor.hasRenewedAgain,
    hasMisjudged: hasWorkers
      ? followed.some(({ pool }) => pool.calls.hasMisjudged)
      : skips > 0 && isAnyRefused,
    skips,
    longestPauseMs: Math.max(...followed.map(({ skipper }) => skipper.longestPauseMs)),
  };
}

/** Returns the way to stop. */
function limitTime(
  executor: PlanExecutor,
  followed: TrackedSandbox[],
  timeoutMs: number | undefined,
  onHang: (hang: NonNullable<Run["hang"]>) => void,
): () => void {
  const { idleMs, totalMs } = DEFAULT_LIMITS;
  const deadline = realNow() + (timeoutMs ?? totalMs);
  const check = (): void => {
    // A worker that is known to be asleep has its sleep on top.
    const sleepMs = Math.max(...followed.map(({ pool }) => pool.scheduler.longestSleepMs));
    const idleUntil = timeoutMs === undefined ? executor.progressAt + idleMs + sleepMs : Infinity;
    const leftMs = Math.min(deadline, idleUntil) - realNow();
    if (leftMs > 0) return void (timer = setTimeout(check, leftMs));
    const limit =
      idleUntil < deadline
        ? `${formatDuration(idleMs)} without progress`
        : `its timeout of ${formatDuration(timeoutMs ?? totalMs)}`;
    const states = followed.flatMap(({ kit, pool }) =>
      kit.sandbox.engine.failure
        ? []
        : pool.hasBeenUsed
          ? describeWait(pool, kit.consumers)
          : describeLeftovers(kit.sandbox.engine.allQueues()),
    );
    onHang({ limit, state: states.join(" ").trim() });
  };
  let timer = setTimeout(check, timeoutMs ?? idleMs);
  return () => clearTimeout(timer);
}
