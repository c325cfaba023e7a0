// Moves the clock from event to event, and waits at each for the workers to react.
import { IdleDetector, LOOK_EVERY_MS } from "../workers/idle-detector";
import type { Kit } from "../kit";
import { readDuration } from "../../util/schema/checks";
import type { WorkerPool } from "../workers/pool";
import { ControlError } from "../../util/control-error";
import { deferred } from "../../util/deferred";
import { clearTimeout, nextLoopTurn, realNow, setTimeout, sleep } from "../../util/real-time";
import { HOUR, SECOND } from "../../util/units";
import type { DurationText, WorkerActivity } from "./schemas";
import type { EventCounts } from "../history/schemas";
import { countsBetween } from "../history/event-counts";
import { advanceBy, checkMove, type MoveInput } from "./operations";
import { interruptionOf, type Scope } from "../scope";

/** How long nothing but empty polls must go on before time moves. */
const IDLE_MS = {
  usual: 25,
  /** A worker that has only just been started has not polled yet. */
  atFirst: 100,
  /** A worker may poll on while it is busy with a message. */
  whileLeased: 250,
};
const MAX_WAIT_PER_EVENT_MS = 5 * SECOND;
const QUIET_TURNS = 3;
const MAX_TURNS = 20;

export async function runClock(
  scope: Scope,
  input: MoveInput & { duration: DurationText; patience?: DurationText },
): Promise<EventCounts> {
  const { sandbox, context, kit } = scope;
  const { engine } = sandbox;
  const { consumers } = kit;
  const durationMs = readDuration(input.duration, "duration")!;
  checkMove(scope, durationMs, input);
  const patienceMs = readDuration(input.patience, "patience", HOUR);
  const endsAt = engine.clock.now() + durationMs;
  const before = kit.recorder.eventCounts();
  const idle = new IdleDetector(consumers, patienceMs);

  const letWorkersReact = async (): Promise<void> => {
    if (kit.workers?.workers.length)
      return untilWorkersAreIdle(scope, kit.workers, MAX_WAIT_PER_EVENT_MS + (patienceMs ?? 0));
    const deadline = realNow() + MAX_WAIT_PER_EVENT_MS + (patienceMs ?? 0);
    do {
      await nextLoopTurn();
      if (
        sandbox.resets !== context.resetsAtStart ||
        sandbox.interruption.isLatched ||
        context.connection.isGone
      )
        throw interruptionOf(sandbox);
      consumers.steppedAt = realNow();
      if (idle.look() && idle.lastedMs >= idleNeededMs(kit, idle, consumers.work === workAtFirst)) return;
      await sleep(LOOK_EVERY_MS);
    } while (realNow() < deadline);
  };
  const workAtFirst = consumers.work;

  const stopRunning = kit.workers?.scheduler.leaveClock();
  try {
    await letWorkersReact();
    while (engine.clock.now() < endsAt) {
      const next = engine.nextEvent(new Set([...idle.readQueues(), ...(kit.workers?.queuesRead ?? [])]));
      await advanceBy(scope, Math.max(0, Math.min(next?.time ?? endsAt, endsAt) - engine.clock.now()), input);
      if (next && !next.queue) consumers.expectNewReads();
      await letWorkersReact();
    }
  } finally {
    stopRunning?.();
  }
  await engine.written();
  return countsBetween(before, kit.recorder.eventCounts());
}

async function untilWorkersAreIdle(
  { sandbox, context }: Scope,
  pool: WorkerPool,
  limitMs: number,
): Promise<void> {
  const { promise, resolve, reject } = deferred();
  const interrupt = (): void => reject(interruptionOf(sandbox));
  const timer = setTimeout(resolve, limitMs);
  const undos = [
    pool.scheduler.whenIdle(resolve, true),
    pool.failed.listen(() => pool.hasHostFailed && reject(new ControlError("Conflict", pool.takeFailure()))),
    sandbox.interruption.listen(interrupt),
    context.connection.onGone(interrupt),
  ];
  await promise.finally(() => [() => clearTimeout(timer), ...undos].forEach((undo) => undo()));
}

function idleNeededMs({ consumers }: Kit, idle: IdleDetector, isAtFirst: boolean): number {
  if (idle.readQueues().some((queue) => queue.counts().leased > 0)) return IDLE_MS.whileLeased;
  return isAtFirst && consumers.byQueue.size === 0 ? IDLE_MS.atFirst : IDLE_MS.usual;
}

/**
 * Waits a few turns of the event loop for requests to die down, and then holds new ones back until the clock next moves.
 * Its `events` are from before the wait, so that a run also counts what happens during its first one.
 */
export async function holdRequests({ sandbox, kit }: Scope): Promise<WorkerActivity> {
  const { engine } = sandbox;
  const { consumers, gate } = kit;
  const events = countsBetween({}, kit.recorder.eventCounts());
  gate.open();
  let quietTurns = 0;
  for (let turn = 0; turn < MAX_TURNS && quietTurns < QUIET_TURNS; turn++) {
    const { requests } = sandbox;
    await nextLoopTurn();
    quietTurns =
      sandbox.requests === requests && !consumers.isBusy && kit.workers?.scheduler.isQuiet !== false
        ? quietTurns + 1
        : 0;
  }
  gate.shut();
  consumers.steppedAt = realNow();
  return {
    isQuiet: quietTurns === QUIET_TURNS,
    timeMs: engine.clock.now(),
    nextEventMs: engine.nextEvent(consumers.byQueue.keys())?.time,
    longPolls: kit.workers?.scheduler.waitingRequests ?? sandbox.longPolls,
    work: consumers.work,
    events,
  };
}
