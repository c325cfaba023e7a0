import type { Clock } from "../../engine/clock";
import { ControlError, invalid } from "../../util/control-error";
import { readDuration } from "../../util/schema/checks";
import type { ClockInfo, ClockMove, DurationText, NextEvent } from "./schemas";
import { expiredDuring, refuseToExpireStored } from "./expiries";
import type { Scope } from "../scope";

/** Leaves room for a time to live before the year 9999, which is the last that most dates can show. */
const LATEST_TIME = Date.UTC(9000, 0);

export function getClock({ sandbox }: Scope): ClockInfo {
  const { clock } = sandbox.engine;
  const { time, offsetMs, frozen } = clock.snapshot();
  return { now: new Date(clock.toCalendar(time)).toISOString(), offsetMs, frozen };
}

export interface MoveInput {
  keepStored?: boolean;
}

export function advanceClock(
  scope: Scope,
  input: MoveInput & { duration: DurationText },
): Promise<ClockMove> {
  return advanceBy(scope, readDuration(input.duration, "duration")!, input);
}

export function getNextEvent({ sandbox: { engine } }: Scope): { next?: NextEvent } {
  const event = engine.nextEvent();
  if (!event) return {};
  const { type, queue, message } = event;
  const time = new Date(Math.min(engine.clock.toCalendar(event.time), LATEST_TIME)).toISOString();
  const inMs = Math.max(0, event.time - engine.clock.now());
  return { next: { type, time, inMs, queue: queue?.name, messageId: message?.id } };
}

export async function advanceToNextEvent(scope: Scope, input: MoveInput): Promise<ClockMove> {
  const { engine } = scope.sandbox;
  const time = engine.nextEvent()?.time;
  if (time === undefined)
    throw new ControlError("Conflict", "Nothing is due: no message is going to appear or expire.", {
      reason: "nothing-due",
    });
  return advanceBy(scope, Math.max(0, time - engine.clock.now()), input);
}

export async function advanceBy(scope: Scope, durationMs: number, input: MoveInput): Promise<ClockMove> {
  checkMove(scope, durationMs, input);
  const move = (): Promise<unknown> => changeClock(scope, (clock) => clock.advance(durationMs));
  const expired = await expiredDuring(scope.sandbox.engine, move);
  return { ...getClock(scope), expired };
}

export function checkMove(
  { sandbox: { engine } }: Scope,
  durationMs: number,
  { keepStored }: MoveInput,
): void {
  if (engine.clock.now() + durationMs > LATEST_TIME)
    throw invalid("duration", "the clock cannot pass the year 9000.");
  if (keepStored) refuseToExpireStored(engine, durationMs);
}

export async function changeClock(
  scope: Scope,
  change: (clock: Clock) => void | Promise<void>,
): Promise<ClockInfo> {
  const { clock, store } = scope.sandbox.engine;
  // Before as well as after, so that a request which sees the new time waits until that time is stored.
  store.saveCheckpoint();
  await change(clock);
  scope.kit.gate.open();
  store.saveCheckpoint();
  return getClock(scope);
}
