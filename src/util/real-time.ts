// The emulator may run inside a user's test, where the timers and Date are fake. These are not, even if the fakes
// were there first.
import { builtin, nodeGlobal } from "./node";
import { scheduleImmediate, ScheduledTimer } from "./scheduled-timer";

type Callback = (...args: unknown[]) => void;

const timers = builtin("node:timers");

/** Node gives its own timers a getter for their promise form. Fakes have a plain value there, or nothing. */
function isReal(timer: object): boolean {
  return "get" in (Object.getOwnPropertyDescriptor(timer, Symbol.for("nodejs.util.promisify.custom")) ?? {});
}

function scheduleTimeout(callback: Callback, delayMs: number, ...args: unknown[]): ScheduledTimer {
  return new ScheduledTimer(() => callback(...args), delayMs).refresh();
}

const setRealTimeout = (isReal(timers.setTimeout) ? timers.setTimeout : scheduleTimeout) as (
  callback: Callback,
  delayMs: number,
  ...args: unknown[]
) => NodeJS.Timeout;
let isSetting = false;

export function setTimeout<Args extends unknown[]>(
  callback: (...args: Args) => void,
  delayMs: number,
  ...args: Args
): NodeJS.Timeout {
  isSetting = true;
  try {
    return setRealTimeout(callback as Callback, delayMs, ...args);
  } finally {
    isSetting = false;
  }
}

/** For the hook that finds the timers of a test's workers, so that it leaves ours alone. */
export function isSettingOwnTimer(): boolean {
  return isSetting;
}

export const setImmediate: <Args extends unknown[]>(
  callback: (...args: Args) => void,
  ...args: Args
) => void = isReal(timers.setImmediate) ? timers.setImmediate : scheduleImmediate;

export function setInterval<Args extends unknown[]>(
  callback: (...args: Args) => void,
  delayMs: number,
  ...args: Args
): NodeJS.Timeout {
  const timer = setTimeout(() => {
    timer.refresh();
    callback(...args);
  }, delayMs);
  return timer;
}

export function clearTimeout(timer: NodeJS.Timeout | undefined): void {
  timer?.close();
}

export const clearInterval = clearTimeout;

const isDateReal =
  String(nodeGlobal.Date) === "function Date() { [native code] }" &&
  String(nodeGlobal.Date.now) === "function now() { [native code] }";

/** A new context always has the real one, but takes time and memory to make. */
export const RealDate = isDateReal
  ? nodeGlobal.Date
  : (builtin("node:vm").runInNewContext("Date") as DateConstructor);

/** Wall-clock milliseconds. Unlike performance.now(), it keeps counting while a laptop sleeps. */
export const realNow: () => number = RealDate.now;

export function nextLoopTurn(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve));
}

export function sleep(durationMs: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, durationMs));
}
