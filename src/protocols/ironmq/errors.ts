import type { Failure } from "../../sandbox/outcome";

/** Only the text is sent to the client. The names are for fault rules and the request log. */
export const ERRORS = {
  BadRequest: [400, "Bad request"],
  ReservationRequired: [400, "A reservation_id is required"],
  Unauthorized: [401, "Invalid project/token combination"],
  Forbidden: [403, "Forbidden"],
  ReservationTimedOut: [403, "Reservation timed out"],
  QueueNotFound: [404, "Queue not found"],
  MessageNotFound: [404, "Message not found"],
  NotFound: [404, "Not found"],
  MethodNotAllowed: [405, "Method not allowed"],
  MissingField: [406, "A required field is missing"],
  RequestTooLarge: [413, "Request too large"],
  InternalError: [500, "Internal error"],
  ServiceUnavailable: [503, "Service unavailable"],
} as const;

type ErrorCode = keyof typeof ERRORS;

export class IronError extends Error {
  readonly status: number;

  constructor(
    readonly code: ErrorCode,
    message: string = ERRORS[code][1],
  ) {
    super(message);
    this.status = ERRORS[code][0];
  }
}

export function badRequest(message: string): IronError {
  return new IronError("BadRequest", message);
}

const CODES_OF_FAILURES = {
  tooLarge: "RequestTooLarge",
  malformed: "BadRequest",
  busy: "ServiceUnavailable",
  internal: "InternalError",
} as const;

export function toIronError({ kind, message }: Failure): IronError {
  if (kind !== "injected") return new IronError(CODES_OF_FAILURES[kind], message);
  return new IronError(message in ERRORS ? (message as ErrorCode) : "InternalError");
}
