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
export const ERROR_CODES = Object.keys(STATUSES) as ControlErrorCode[];

/** The errors that a client may want to tell from others with the same code. */
export const ERROR_REASONS = [
  "no-such-queue",
  "queue-exists",
  "ambiguous-protocol",
  "protocol-off",
  "no-such-account",
  "no-such-message",
  "group-required",
  "no-such-rule",
  "too-many-rules",
  "invalid-rule",
  "no-such-sandbox",
  "too-many-sandboxes",
  "nothing-due",
  "token-required",
] as const;

export type ErrorReason = (typeof ERROR_REASONS)[number];

/** The facts of an error, so that no client has to read its message. Over HTTP they stand beside the code. */
export interface ErrorDetails {
  reason?: ErrorReason;
  /** For invalid input: where it is, such as queues.orders.messages[2].delay, and what is wrong there. */
  path?: string;
  problem?: string;
  queue?: string;
  messageId?: string;
  /** The one that is off, or those that have a queue of the name. */
  protocols?: string[];
}

/** As the HTTP API sends it. */
export type ErrorBody = { error: { code: ControlErrorCode; message: string } & ErrorDetails };

export class ControlError extends UsageError {
  override readonly name = "ControlError";
  readonly status: number;

  constructor(
    readonly code: ControlErrorCode,
    message: string,
    readonly details: ErrorDetails = {},
  ) {
    super(message);
    this.status = STATUSES[code];
  }

  static fromBody({ error: { code, message, ...details } }: ErrorBody): ControlError {
    return new ControlError(code, message, details);
  }
}

export function detailsOf(error: unknown): ErrorDetails {
  return error instanceof ControlError ? error.details : {};
}

/** An empty `path` blames the input as a whole. */
export function invalid(path: string, problem: string, details?: ErrorDetails): ControlError {
  if (!path) return new ControlError("InvalidInput", problem, details);
  return new ControlError("InvalidInput", `${path}: ${problem}`, { ...details, path, problem });
}

/** For a list of messages that was sent in parts: makes the error name its message's position in the whole list. */
export function inWholeList(error: unknown, partPath: string, wholePath: string, offset: number): unknown {
  const { path, problem, ...details } = detailsOf(error);
  if (!path?.startsWith(`${partPath}[`)) return error;
  const rest = path.slice(partPath.length).replace(/\d+/, (index) => String(Number(index) + offset));
  return invalid(wholePath + rest, problem!, details);
}

/** For a duration that the library is given and uses itself. */
export function millisecondsIn(duration: Duration, path: string): number {
  const milliseconds = toMilliseconds(duration);
  if (milliseconds === undefined) throw invalid(path, 'it must be a duration such as "10s".');
  return milliseconds;
}

export function noSuchAccount(name: string): ControlError {
  return new ControlError("NotFound", `There is no account named "${name}".`, { reason: "no-such-account" });
}
