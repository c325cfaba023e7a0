// Checks of what a schema cannot tell. Each throws an error that names the path.
import { formatDuration, toMilliseconds } from "../duration";
import { shorten } from "../log";
import { DAY } from "../units";
import { firstIllegalCharacter } from "../xml/text";
import { invalid } from "../control-error";

/** A hundred years. */
const MAX_DURATION_MS = 36_500 * DAY;

export function readDuration(
  text: string | undefined,
  path: string,
  maxMs = MAX_DURATION_MS,
): number | undefined {
  if (text === undefined) return undefined;
  const milliseconds = toMilliseconds(text);
  if (milliseconds === undefined)
    throw invalid(path, `"${shorten(text, 40)}" is not a duration such as 500ms, 31s, 5m, 2h or 7d.`);
  if (milliseconds > maxMs) throw invalid(path, `it may be at most ${formatDuration(maxMs)}.`);
  return milliseconds;
}

/** `limit` says what ends the message's lifetime. */
export function checkLifetime(
  { ageMs = 0, delayMs = 0 }: { ageMs?: number; delayMs?: number },
  lifetimeMs: number,
  limit: string,
  path: string,
): void {
  if (ageMs + delayMs < lifetimeMs) return;
  const lifetime = `${limit} of ${formatDuration(lifetimeMs)}`;
  if (ageMs >= lifetimeMs)
    throw invalid(path, `it would have expired: its age is not less than ${lifetime}.`);
  const wait = ageMs > 0 ? "its age and delay together are" : "its delay is";
  throw invalid(`${path}.delay`, `it would expire before it appears: ${wait} not less than ${lifetime}.`);
}

export function checkXmlText(text: string, path: string): void {
  const illegal = firstIllegalCharacter(text);
  if (illegal)
    throw invalid(
      path,
      `the text has ${illegal}, which a message cannot hold. Encode it with "base64": true.`,
    );
}

/** Runs one of a protocol's own checks, and turns its refusal into one that names the path. */
export function checkAt<Result>(path: string, check: () => Result): Result {
  try {
    return check();
  } catch (error) {
    const { status, reason, message } = error as Error & { status?: number; reason?: string };
    throw status === undefined ? error : invalid(path, reason ?? message);
  }
}
