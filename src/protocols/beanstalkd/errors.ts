/** Each with its status in HTTP's terms, for the request log. */
export const BEANSTALKD_ERRORS = {
  BAD_FORMAT: [400],
  UNKNOWN_COMMAND: [400],
  EXPECTED_CRLF: [400],
  NOT_FOUND: [404],
  NOT_IGNORED: [409],
  JOB_TOO_BIG: [413],
  INTERNAL_ERROR: [500],
  OUT_OF_MEMORY: [503],
  DRAINING: [503],
} as const;

export type ErrorCode = keyof typeof BEANSTALKD_ERRORS;

/** The client gets only the code. The reason goes to the logs. */
export class BeanstalkdError extends Error {
  readonly status: number;

  constructor(
    readonly code: ErrorCode,
    readonly reason: string,
  ) {
    super(reason);
    this.status = BEANSTALKD_ERRORS[code][0];
  }
}
