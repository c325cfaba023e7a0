// The emulator may run inside a user's test, where the global timers and Date are fake. These are not.
/* eslint-disable no-restricted-properties -- this is where Date.now is checked */
import timers from "node:timers";
import { runInNewContext } from "node:vm";

export const { setTimeout, clearTimeout, setInterval, clearInterval, setImmediate } = timers;

/** A new context always has the real one, but takes time and memory to make. */
const isDateReal = String(Date.now) === "function now() { [native code] }";

/** Wall-clock milliseconds. Unlike performance.now(), it keeps counting while a laptop sleeps. */
export const realNow: () => number = isDateReal ? Date.now : (runInNewContext("Date.now") as () => number);

export function nextTurn(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve));
}

export function sleep(durationMs: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, durationMs));
}
