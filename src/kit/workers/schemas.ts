import * as s from "../../util/schema/schema";

const MAX_TEXT_LENGTH = 10_000;
const text = s.refined(s.string, { maxLength: MAX_TEXT_LENGTH });

export const newWorkersFields = {
  /** The default is 1. */
  count: s.integer(1, 64),
  /** They are called by it and a number. The default is "worker". */
  name: s.refined(s.filled, { maxLength: 100 }),
};

/** "shutdown": tell it to stop. "crash": end it at once, and report that. "end": the same, for good. */
export const workerOrder = s.object({ order: s.oneOf(["shutdown", "crash", "end"]) });

export const workerReport = s.object(
  {
    id: s.string,
    /**
     * "started": its function has returned what stops it. "returned": it has ended by itself, and returned nothing.
     * "stopping": the test has told it to stop for good. "ended": it has
     * stopped or crashed. "logged": it has written `text`, which goes into the story. "failed": its host cannot run it,
     * for the reason in `text`, with which a wait for the workers then fails. "left": it is no longer at work on the
     * message whose id is in `text`, though that stays hidden, as for a retry.
     */
    event: s.oneOf(["started", "returned", "stopping", "ended", "logged", "failed", "left"]),
  },
  {
    /** For "ended": what it died of, if that was its own doing. */
    error: text,
    text,
  },
);
export type WorkerReport = s.Infer<typeof workerReport>;

export const sleepRequest = s.object(
  { id: s.string },
  {
    /** In message time. Without it, the sleep ends when `queue` has a ready message, or at a shutdown. */
    delay: s.duration,
    /** The worker counts as its reader, even if it does not exist yet. */
    queue: s.string,
    /** After how many deliveries its host sets a message of that queue aside. Until then they do not count as endless. */
    maxDeliveries: s.count,
    protocol: s.string,
    account: s.string,
  },
);
export type SleepRequest = s.Infer<typeof sleepRequest>;

export const newStep = s.object(
  { id: s.string, name: s.refined(s.filled, { maxLength: 200 }) },
  {
    /** Its arguments, as a person would read them. */
    detail: text,
    /** Set if its work could not be kept from beginning. */
    hasBegun: s.boolean,
  },
);
export type NewStep = s.Infer<typeof newStep>;

/** "fail": throw, without doing it. "lose": do it, and then throw. "halt": never go on, since the worker is dead. */
const stepAction = s.oneOf(["run", "fail", "lose", "halt"]);
export type StepAction = s.Infer<typeof stepAction>;
export const stepPermit = s.object({ step: s.string, action: stepAction }, { message: s.string });
export type StepPermit = s.Infer<typeof stepPermit>;

export const stepOutcome = s.object({ step: s.string }, { result: text, error: text });
