import { KIB, MIB, SECOND } from "../../util/units";

/** By the field's name in the API. Times are in seconds. */
export const RANGES = {
  message_timeout: { min: 1, max: 86_400 },
  message_expiration: { min: 1, max: 2_592_000 },
  timeout: { min: 1, max: 86_400 },
  delay: { min: 0, max: 604_800 },
  wait: { min: 0, max: 30 },
  n: { min: 1, max: 100 },
  per_page: { min: 1, max: 100 },
  retries: { min: 0, max: 100 },
  retries_delay: { min: 3, max: 86_400 },
  max_reservations: { min: 1, max: 1000 },
};

export const DEFAULTS = {
  message_timeout: 60,
  message_expiration: 604_800,
  n: 1,
  per_page: 30,
  retries: 3,
  retries_delay: 60,
  max_reservations: 10,
};

/** The most entries in each list. */
export const MAX_ENTRIES = { messages: 1000, ids: 100, subscribers: 32, headers: 32, push_headers: 5 };
export const MAX_BYTES = { request: 256 * KIB, name: 255, url: 2 * KIB, headerName: 64, headerValue: KIB };
export const MAX_PROJECTS = 1000;

export const PUSH = {
  answerWithinMs: 10 * SECOND,
  maxAnswerBytes: 16 * KIB,
  /** How many queues a message may be handed through, which ends a circle of them. */
  maxHops: 8,
  /** Each of these counts messages that are being pushed. */
  maxPerQueue: 8,
  maxPerSandbox: 256,
  /** Past this many, only a queue with none under way may begin one. */
  busyAt: 64,
  /** How many finished messages a queue can still tell about. */
  maxRecords: 10_000,
  /** The memory that those of all a sandbox's queues may take. */
  maxRecordBytes: 16 * MIB,
};
