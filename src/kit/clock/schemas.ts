// The schemas of message time: where it stands, what is due, and what moving it did.
import * as s from "../../util/schema/schema";
import { eventCounts } from "../history/schemas";

/** Such as "500ms", "31s", "1h30m" or "7d". */
export type DurationText = string;

const clockFields = {
  /** Message time. */
  now: s.time,
  /** How far it is ahead of real time. */
  offsetMs: s.integer(),
  frozen: s.boolean,
};
export const clockInfo = s.object(clockFields);
export type ClockInfo = s.Infer<typeof clockInfo>;

export const nextEvent = s.object(
  {
    /** A lease runs out, a delay does, a message expires, a service's own task goes on, an outage or a pause ends, or a timer is due. */
    type: s.oneOf(["lapsed", "appeared", "expired", "task", "fault-ended", "resumed", "timer"]),
    time: s.time,
    inMs: s.count,
  },
  { queue: s.string, messageId: s.string },
);
export type NextEvent = s.Infer<typeof nextEvent>;

/** The messages that a step of the clock has expired, or would if no worker took them first. */
export const expiries = s.object({
  total: s.count,
  queues: s.listOf(s.object({ name: s.string, count: s.count })),
});
export type Expiries = s.Infer<typeof expiries>;

export const clockMove = s.object({ ...clockFields, expired: expiries });
export type ClockMove = s.Infer<typeof clockMove>;

export const moveClockFields = {
  /** Refuses the move, with the code "WouldExpire", if it would expire a message that is stored on disk. */
  keepStored: s.boolean,
};

/** What a client needs in order to keep its own timers in step. Its times are for comparing with each other. */
export const workerActivity = s.object(
  {
    isQuiet: s.boolean,
    timeMs: s.count,
    longPolls: s.count,
    /** Grows with each request that is not an empty poll. */
    work: s.count,
    events: eventCounts,
  },
  { nextEventMs: s.count },
);
export type WorkerActivity = s.Infer<typeof workerActivity>;
