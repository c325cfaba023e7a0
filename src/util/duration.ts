import { DAY, HOUR, MINUTE, SECOND } from "./units";

/** Text such as "500ms", "31s", "1h30m" or "7d", or a number of milliseconds. */
export type Duration = string | number;

const UNITS: Record<string, number> = { d: DAY, h: HOUR, m: MINUTE, s: SECOND, ms: 1 };
const PART = /\s*(\d+(?:\.\d+)?) ?(ms|[smhd])\s*/y;

/** Undefined if it is not a duration. Text without a unit is not: "30" could mean seconds or milliseconds. */
export function toMilliseconds(duration: Duration): number | undefined {
  if (typeof duration === "number")
    return duration >= 0 && duration < Infinity ? Math.round(duration) : undefined;
  let total = 0;
  PART.lastIndex = 0;
  do {
    const [, amount, unit] = PART.exec(duration) ?? [];
    if (!unit) return undefined;
    total += Number(amount) * UNITS[unit]!;
  } while (PART.lastIndex < duration.length);
  return toMilliseconds(total);
}

/** Exact, so that `toMilliseconds` reads it back. */
export function formatDuration(milliseconds: number): string {
  let rest = milliseconds;
  let text = "";
  for (const [unit, size] of Object.entries(UNITS)) {
    if (rest >= size) text += `${Math.floor(rest / size)}${unit}`;
    rest %= size;
  }
  return text || "0s";
}

/** Its two largest units, for people. */
export function roughDuration(milliseconds: number): string {
  const rounded = milliseconds < SECOND ? milliseconds : Math.round(milliseconds / SECOND) * SECOND;
  return formatDuration(rounded)
    .match(/\d+[a-z]+/g)!
    .slice(0, 2)
    .join(" ");
}

/** Such as "frozen, 2h 5m ahead of real time". Undefined for a clock that tells real time. */
export function describeShift(clock: { offsetMs: number; frozen: boolean }): string | undefined {
  const { offsetMs, frozen } = clock;
  if (Math.abs(offsetMs) < SECOND) return frozen ? "frozen" : undefined;
  return `${frozen ? "frozen, " : ""}${roughDuration(Math.abs(offsetMs))} ${offsetMs > 0 ? "ahead of" : "behind"} real time`;
}
