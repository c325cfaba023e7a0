import type { Clock } from "../../engine/clock";
import { ControlError, invalid } from "../../shapes/errors";
import { readDuration } from "../../shapes/checks";
import type { ClockInfo, DurationText, NextEvent } from "../shapes";
import type { Scope } from "./scope";

/** Leaves room for a time to live before the year 9999, which is the last that most dates can show. */
const LATEST_TIME = Date.UTC(9000, 0);

export function getClock({ realm }: Scope): ClockInfo {
  const { clock } = realm.engine;
  const { time, offsetMs, frozen } = clock.snapshot();
  return { now: new Date(clock.toCalendar(time)).toISOString(), offsetMs, frozen };
}

export function advanceClock(scope: Scope, { duration }: { duration: DurationText }): Promise<ClockInfo> {
  return advanceBy(scope, readDuration(duration, "duration")!);
}

export function getNextEvent({ realm: { engine } }: Scope): { next?: NextEvent } {
  const event = engine.nextEvent();
  if (!event) return {};
  const { type, queue, message } = event;
  const time = new Date(Math.min(engine.clock.toCalendar(event.time), LATEST_TIME)).toISOString();
  const inMs = Math.max(0, event.time - engine.clock.now());
  return { next: { type, time, inMs, queue: queue?.name, messageId: message?.id } };
}

export async function advanceToNextEvent(scope: Scope): Promise<ClockInfo> {
  const { engine } = scope.realm;
  const time = engine.nextEvent()?.time;
  if (time === undefined)
    throw new ControlError("Conflict", "Nothing is due: no message is going to appear or expire.");
  return advanceBy(scope, Math.max(0, time - engine.clock.now()));
}

export async function advanceBy(scope: Scope, durationMs: number): Promise<ClockInfo> {
  checkRoomFor(scope, durationMs);
  return changeClock(scope, (clock) => clock.advance(durationMs));
}

export function checkRoomFor({ realm }: Scope, durationMs: number): number {
  if (realm.engine.clock.now() + durationMs > LATEST_TIME)
    throw invalid("duration", "the clock cannot pass the year 9000.");
  return durationMs;
}

export async function changeClock(
  scope: Scope,
  change: (clock: Clock) => void | Promise<void>,
): Promise<ClockInfo> {
  const { clock, store } = scope.realm.engine;
  // Before as well as after, so that a request which sees the new time waits until that time is stored.
  store.saveCheckpoint();
  await change(clock);
  scope.realm.gate.open();
  store.saveCheckpoint();
  return getClock(scope);
}
