// The schemas of fault rules.
import * as s from "../../util/schema/schema";

export const faultFields = {
  /** Each of these five narrows the rule. */
  protocol: s.string,
  account: s.string,
  operation: s.string,
  queue: s.string,
  /** Found, in any case and also through base64, in a message that the request sends, names or would be given. */
  text: s.string,

  /** Answers with this error code and does nothing else. */
  error: s.string,
  /** Waits this long in real time first. It can go with `error`, `reset` or `dropResponse`. */
  latency: s.duration,
  /** Cuts the connection before the operation. */
  reset: s.boolean,
  /** Cuts the connection after the operation is stored. */
  dropResponse: s.boolean,
  /** Delivers the received messages a second time, even if they are deleted first. */
  duplicate: s.boolean,
  /** Delivers the newest of the next 32 messages first. */
  reorder: s.boolean,
  /** Answers a batch with 200, but fails its last entry, or those that fit `text`. */
  partial: s.boolean,

  /** Spares this many requests first. */
  after: s.count,
  /** Ends the rule after this much message time: from now, or with `after`, even 0, from its first hit. */
  during: s.duration,
  /** Ends the rule after this many requests. */
  attempts: s.integer(1),
  /** Ends the rule after this many SDK calls, each with all its retries. */
  calls: s.integer(1, 10_000),
  /** From 0 to 1. The same `seed` picks the same requests. */
  probability: s.refined(s.number, { minimum: 0, maximum: 1 }),
  seed: s.integer(),
};
export const faultRule = s.partial(faultFields);
export type FaultRule = s.Infer<typeof faultRule>;

export const faultInfo = s.object(
  {
    id: s.string,
    hits: s.count,
    /** False once its attempts, calls or time are used up. */
    active: s.boolean,
  },
  faultFields,
);
export type FaultInfo = s.Infer<typeof faultInfo>;
