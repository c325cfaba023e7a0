// The server's part in moving time at the workers' pace.
import { Calm, LOOK_EVERY_MS } from "../../realm/calm";
import type { Realm } from "../../realm/realm";
import { readDuration } from "../../shapes/checks";
import { nextTurn, realNow, sleep } from "../../support/real-time";
import { HOUR, SECOND } from "../../support/units";
import type { DurationText, EventCounts, Pulse } from "../shapes";
import { countsBetween } from "../tally";
import { advanceBy, checkMove, type MoveInput } from "./clock";
import { interruptionOf, type Scope } from "./scope";

/** How long nothing but empty polls must go on before time moves. */
const CALM_MS = {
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
  const { realm, passage } = scope;
  const { engine, readers, history } = realm;
  const durationMs = readDuration(input.duration, "duration")!;
  checkMove(scope, durationMs, input);
  const patienceMs = readDuration(input.patience, "patience", HOUR);
  const endsAt = engine.clock.now() + durationMs;
  const before = { ...history.counts };
  const calm = new Calm(readers, patienceMs);

  const letWorkersReact = async (): Promise<void> => {
    const deadline = realNow() + MAX_WAIT_PER_EVENT_MS + (patienceMs ?? 0);
    do {
      await nextTurn();
      if (realm.resets !== passage.resetsAtStart || realm.hurry.isHeld || passage.wire.isGone)
        throw interruptionOf(realm);
      readers.steppedAt = realNow();
      if (calm.look() && calm.lastedMs >= calmNeededMs(realm, calm, readers.work === workAtFirst)) return;
      await sleep(LOOK_EVERY_MS);
    } while (realNow() < deadline);
  };
  const workAtFirst = readers.work;

  await letWorkersReact();
  while (engine.clock.now() < endsAt) {
    const next = engine.nextEvent(calm.readQueues());
    await advanceBy(scope, Math.max(0, Math.min(next?.time ?? endsAt, endsAt) - engine.clock.now()), input);
    if (next && !next.queue) readers.expectNewReads();
    await letWorkersReact();
  }
  await engine.written();
  return countsBetween(before, history.counts);
}

function calmNeededMs({ readers }: Realm, calm: Calm, isAtFirst: boolean): number {
  if (calm.readQueues().some((queue) => queue.counts().leased > 0)) return CALM_MS.whileLeased;
  return isAtFirst && readers.byQueue.size === 0 ? CALM_MS.atFirst : CALM_MS.usual;
}

/**
 * Waits a few turns for requests to die down, and then holds new ones back until the clock next moves.
 * Its `events` are from before the wait, so that a run also counts what happens during its first one.
 */
export async function holdRequests({ realm }: Scope): Promise<Pulse> {
  const { engine, readers, gate, history } = realm;
  const events = countsBetween({}, history.counts);
  gate.open();
  let quietTurns = 0;
  for (let turn = 0; turn < MAX_TURNS && quietTurns < QUIET_TURNS; turn++) {
    const { requests } = readers;
    await nextTurn();
    quietTurns = readers.requests === requests && readers.underWay === readers.waiting ? quietTurns + 1 : 0;
  }
  gate.shut();
  readers.steppedAt = realNow();
  return {
    isQuiet: quietTurns === QUIET_TURNS,
    timeMs: engine.clock.now(),
    nextEventMs: engine.nextEvent(readers.byQueue.keys())?.time,
    longPolls: readers.waiting,
    work: readers.work,
    events,
  };
}
