// The emulator may run inside a user's test, where the global timers and Date are fake. These are not.
import timers from "node:timers";
import { runInNewContext } from "node:vm";

export const { setTimeout, clearTimeout, setInterval, clearInterval, setImmediate } = timers;

let pristineNow: (() => number) | undefined;

/** Wall-clock milliseconds. Unlike performance.now(), it keeps counting while a laptop sleeps. */
export function realNow(): number {
  pristineNow ??= runInNewContext("Date.now") as () => number;
  return pristineNow();
}

export function nextTurn(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve));
}

export function sleep(durationMs: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, durationMs));
}
