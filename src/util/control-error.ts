import { type Duration, toMilliseconds } from "./duration";
import { UsageError } from "./errors";

const STATUSES = {
  InvalidInput: 400,
  Unauthorized: 401,
  Forbidden: 403,
  NotFound: 404,
  Conflict: 409,
  WouldExpire: 409,
  TooLarge: 413,
  // Not 408, which browsers and proxies take as a cue to send the request again.
  Timeout: 417,
  InternalError: 500,
  Unavailable: 503,
};

export type ControlErrorCode = keyof typeof STATUSES;

export class ControlError extends UsageError {
  override readonly name = "ControlError";
  readonly status: number;

  constructor(
    readonly code: ControlErrorCode,
    message: string,
  ) {
    super(message);
    this.status = STATUSES[code];
  }
}

/** `place` is a path into the input, such as queues.orders.messages[2].delay. */
export function invalid(place: string, problem: string): ControlError {
  return new ControlError("InvalidInput", place ? `${place}: ${problem}` : problem);
}

/** For a duration that the library is given and uses itself. */
export function millisecondsIn(duration: Duration, place: string): number {
  const milliseconds = toMilliseconds(duration);
  if (milliseconds === undefined) throw invalid(place, 'it must be a duration such as "10s".');
  return milliseconds;
}
