// The schemas of traces, findings and the request log.
import { allFields } from "../../protocols/parts";
import * as s from "../../util/schema/schema";

export const TRACE_EVENT_TYPES = [
  "sent",
  "received",
  "updated",
  "released",
  "lapsed",
  "deleted",
  "expired",
  "cleared",
  "moved",
  "dead-lettered",
  "buried",
  "kicked",
  "pushed",
  "refused",
  "given-up",
  "set-aside",
] as const;
export type TraceEventType = (typeof TRACE_EVENT_TYPES)[number];

/** With what only the passing of time does, and no trace shows. These have the names of the clock's next events. */
export const COUNTED_EVENT_TYPES = [
  ...TRACE_EVENT_TYPES,
  "appeared",
  "resumed",
  "fault-ended",
  "timer",
  "task",
] as const;

const { binary, group, attributes } = allFields("shownFields");

export const traceEvent = s.object(
  {
    type: s.oneOf(TRACE_EVENT_TYPES),
    /** Message time. */
    time: s.time,
    /** For a move, the one that it went to. */
    queue: s.string,
  },
  {
    /** These three are missing when the passing of time did it. The test kit's own calls have only `operation`. */
    client: s.string,
    operation: s.string,
    /** Its name, if it was a worker that the test started. */
    worker: s.string,
    /** Its id in the request log. */
    request: s.count,
    /** The id of the fault rule that hit the request, and what that did. */
    fault: s.string,
    faultEffect: s.string,
    dequeueCount: s.count,
    /** The length of the lease or delay that it began. */
    hiddenMs: s.count,
    from: s.string,
    /** For a move that gave it a new id. */
    previousId: s.string,
    subscriber: s.string,
    /** For a push, the subscriber's answer. For a refusal, the one that the client got, which may be "OK". */
    outcome: s.string,
    /** For a refusal, and for a removal that no worker asked for. */
    reason: s.string,
  },
);
export type TraceEvent = s.Infer<typeof traceEvent>;

export const trace = s.object(
  {
    id: s.string,
    protocol: s.string,
    account: s.string,
    /** Where it is, or last was. */
    queue: s.string,
    /** Its latest. Empty if `textUnknown`. */
    text: s.string,
    /** Oldest first. */
    events: s.listOf(traceEvent),
  },
  {
    /** The id of the message that a worker held when it sent this one. */
    copyOf: s.string,
    /** Only the start of the text was kept. */
    truncated: s.boolean,
    /** It is gone, and no event that the history still has gave its text. */
    textUnknown: s.boolean,
    binary,
    group,
    attributes,
    region: s.string,
    /** Its queue has been deleted. One that has the name now is another. */
    queueDeleted: s.boolean,
    /** Its first events have been forgotten, or came before the server started. */
    incomplete: s.boolean,
  },
);
export type Trace = s.Infer<typeof trace>;

export const traceGap = s.object({
  /** History began at the server's start, its restart or a reset, or its oldest part is forgotten; texts were cut; more fit than are given. */
  kind: s.oneOf(["start", "restart", "reset", "forgotten", "cut", "limit"]),
  /** The same as a sentence. */
  text: s.string,
});
export type TraceGap = s.Infer<typeof traceGap>;

export const traces = s.object({
  /** Oldest first. Of more than the limit, the newest. */
  messages: s.listOf(trace),
  /** What the trace could not see or give. The first always says where history begins. */
  gaps: s.listOf(traceGap),
  /** False if more messages, or more of their events, may have fitted than are given. */
  complete: s.boolean,
});
export type Traces = s.Infer<typeof traces>;

export const finding = s.object(
  {
    kind: s.oneOf([
      "late-delete",
      "late-renewal",
      "endless-redelivery",
      "expired-unprocessed",
      "empty-polling",
      "worker-crash",
      "not-base64",
      "held-by-dead-worker",
      "sent-twice",
      "stale-receipt",
    ]),
    queue: s.string,
    /** Of messages, or for "empty-polling" of empty polls, or for "worker-crash" of crashes. */
    count: s.count,
    /** The first 100. */
    messageIds: s.listOf(s.string),
    advice: s.string,
  },
  {
    /** Its queue has been deleted. One that has the name now is another. */
    queueDeleted: s.boolean,
    /** Given only for a deleted queue, or where another has the same name. */
    protocol: s.string,
    account: s.string,
    region: s.string,
    /** The names of those who did it, if they were workers that the test started. */
    workers: s.listOf(s.string),
  },
);
export type Finding = s.Infer<typeof finding>;

export const eventCounts = s.object(
  Object.fromEntries(COUNTED_EVENT_TYPES.map((type) => [type, s.count])) as Record<
    (typeof COUNTED_EVENT_TYPES)[number],
    typeof s.count
  >,
);
export type EventCounts = s.Infer<typeof eventCounts>;

export const requestInfo = s.object(
  {
    /** Grows by one with each request. */
    id: s.count,
    /** Real time. */
    time: s.time,
    client: s.string,
    protocol: s.string,
    account: s.string,
    operation: s.string,
    queue: s.string,
    /** The same for all the attempts of one SDK call. */
    callId: s.string,
    /** 0 if the connection was cut. */
    status: s.count,
    /** "OK", an error code, "ConnectionReset" or "ResponseDropped". */
    outcome: s.string,
  },
  {
    /** Its name, if it was a worker that the test started. */
    worker: s.string,
    /** For a retry: the id of its call's first attempt. */
    retryOf: s.count,
    reason: s.string,
    messages: s.count,
    /** Those that it sent, was given, changed or tried to. */
    messageIds: s.listOf(s.string),
    /** The id of the fault rule that hit it. */
    fault: s.string,
  },
);
export type RequestInfo = s.Infer<typeof requestInfo>;

export const transactions = s.object({
  /** What the real service would bill. Each operation's `count` is its part of this. */
  total: s.count,
  /** The gets, peeks and receives that returned nothing, and their share of all that succeeded. */
  emptyPolls: s.count,
  emptyPollShare: s.number,
  operations: s.mapOf(s.object({ count: s.count, refused: s.count, emptyPolls: s.count })),
});
export type Transactions = s.Infer<typeof transactions>;

export const requestFilter = s.partial({
  queue: s.string,
  operation: s.string,
  /** Only those that did not succeed. */
  refused: s.boolean,
});
export type RequestFilter = s.Infer<typeof requestFilter>;

export const timelineEntry = s.object(
  {
    /** Message time since the run began. */
    atMs: s.count,
    /** A worker's name, "client" for any other, "push" for a push, "test" for the control API, or "queue" for the passing of time. */
    actor: s.string,
    text: s.string,
  },
  { fault: s.string },
);
export type TimelineEntry = s.Infer<typeof timelineEntry>;
