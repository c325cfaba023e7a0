// What goes into and comes out of the control API. All of it is JSON.
import {
  allFields,
  byProtocol,
  MAIN,
  type MainProtocol,
  type OtherProtocol,
  PROTOCOLS,
  type ProtocolName,
} from "../../protocols/parts";
import type { FaultInfo, RequestInfo } from "../faults/schemas";
import * as s from "../../util/schema/schema";
import { TRACE_EVENT_TYPES, type TraceEventType } from "../history/schemas";

const protocol = s.oneOf(PROTOCOLS.map(({ name }) => name as ProtocolName));
const state = s.oneOf(["ready", "delayed", "leased", "buried"]);
export type MessageState = s.Infer<typeof state>;
/** Such as "500ms", "31s", "1h30m" or "7d". */
export type DurationText = string;

const serverFields = {
  version: s.string,
  strict: s.boolean,
  /** Those that are on, for tools that know none of them. */
  protocols: s.listOf(
    s.object(
      {
        name: protocol,
        title: s.string,
        accounts: s.listOf(s.string),
        snippets: s.listOf(s.object({ label: s.string, text: s.string })),
        /** The fields that a person may want to give a message. */
        sendFields: s.listOf(s.string),
      },
      { namingHint: s.string },
    ),
  ),
  ...(MAIN.info.properties as { [Name in keyof MainInfo]: s.Schema<MainInfo[Name]> }),
};
type MainInfo = s.Infer<MainProtocol["info"]>;
const otherInfo: { [Other in OtherProtocol as Other["name"]]: Other["info"] } = byProtocol(
  ({ info }) => info,
);
export const serverInfo = s.object(serverFields, otherInfo);
export type ServerInfo = s.Infer<typeof serverInfo>;
export const sandboxInfo = s.object({ ...serverFields, id: s.string, connectionString: s.string }, otherInfo);
export type SandboxInfo = s.Infer<typeof sandboxInfo>;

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
    /** A lease runs out, a delay does, a message expires, a service's own task goes on, or an outage or a pause ends. */
    type: s.oneOf(["lapsed", "appeared", "expired", "task", "fault-ended", "resumed"]),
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

/** By the types of a trace's events. */
export const eventCounts = s.object(
  Object.fromEntries(TRACE_EVENT_TYPES.map((type) => [type, s.count])) as Record<
    TraceEventType,
    typeof s.count
  >,
);
export type EventCounts = s.Infer<typeof eventCounts>;

/** What a client needs in order to keep its own timers in step. Its times are for comparing with each other. */
export const pulse = s.object(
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
export type WorkerActivity = s.Infer<typeof pulse>;

export const locationFields = {
  /** Needed only where two protocols have a queue of that name. */
  protocol,
  /** By default the first account. */
  account: s.string,
  /** Needed only where two regions have a queue of that name. */
  region: s.string,
};
export type QueueLocation = Partial<s.Values<typeof locationFields>>;

const counts = s.object(
  { ready: s.count, delayed: s.count, leased: s.count, total: s.count },
  {
    /** Only where the service has that state. */
    buried: s.count,
  },
);
export type Counts = s.Infer<typeof counts>;

export const queueInfo = s.object(
  {
    protocol,
    account: s.string,
    name: s.string,
    counts,
    /** Messages since the server started. */
    activity: s.object({ sent: s.count, received: s.count, deleted: s.count }),
    /** Differs after any change to the messages. */
    revision: s.string,
  },
  {
    /** One without a region answers in all of them. */
    region: s.string,
  },
);
export type QueueInfo = s.Infer<typeof queueInfo>;

const queueLink = s.object({ name: s.string, maxReceives: s.count }, { region: s.string });
export const queueSettings = s.object(
  {
    /** As a seed would give them, so those at their defaults are left out. */
    settings: s.mapOf(s.anything),
    /** The queues whose dead-letter queue it is. */
    deadLetterSources: s.listOf(queueLink),
  },
  { deadLetterQueue: queueLink, retentionMs: s.count, pausedUntil: s.time },
);
export type QueueSettings = s.Infer<typeof queueSettings>;

/** Where a search was found: "text", "id", "group" or "attribute", with a little of what is around it. */
const match = s.object({ field: s.string, before: s.string, found: s.string, after: s.string });
export type Match = s.Infer<typeof match>;

export const messageInfo = s.object(
  {
    id: s.string,
    text: s.string,
    state,
    dequeueCount: s.count,
    insertedAt: s.time,
    /** When its delay or lease ends, or ended. */
    visibleAt: s.time,
    expiresAt: s.either(s.time, s.nothing),
  },
  {
    /** Set when `text` has been cut to `maxTextLength`. */
    truncated: s.boolean,
    /** The queue that it was dead-lettered from, and that queue's region if it has one. */
    deadLetteredFrom: s.string,
    deadLetteredFromRegion: s.string,
    /** For a ready message that cannot be delivered yet: the id of the hidden one ahead of it in its group. */
    blockedBy: s.string,
    /** Only in a page that was asked for with `find`. */
    match,
    ...allFields("shownFields"),
  },
);
export type MessageInfo = s.Infer<typeof messageInfo>;

export const filterFields = {
  state,
  /** Found, in any case, in the id, the text, or the text decoded from base64. */
  search: s.string,
};
export type MessageFilter = Partial<s.Values<typeof filterFields>>;

export const pageFields = {
  ...filterFields,
  /** A person's search: trimmed, in the group and the attributes too, and in an id only from its start. */
  find: s.string,
  cursor: s.string,
  /** At most 1,000. The default is 100. */
  limit: s.integer(1, 1000),
  maxTextLength: s.count,
};
export type PageRequest = Partial<s.Values<typeof pageFields>>;

/** A page may be short, or even empty, and still have a next one. */
export function pageOf<Item>(item: s.Schema<Item>): s.Schema<{ messages: Item[]; nextCursor?: string }> {
  return s.object({ messages: s.listOf(item) }, { nextCursor: s.string });
}
export type Page<Item = MessageInfo> = s.Infer<ReturnType<typeof pageOf<Item>>>;

export const moveFields = {
  /** By default all the messages. */
  ids: s.listOf(s.string),
  /** By default counts start again, so that a poison message gets new attempts. */
  keepDequeueCount: s.boolean,
  /** Only those in this state. */
  state,
  /** Only those that were dead-lettered from this queue. */
  deadLetteredFrom: s.string,
};
export type MoveOptions = Partial<s.Values<typeof moveFields>>;

export const requestFilter = s.partial({
  queue: s.string,
  operation: s.string,
  /** Only those that did not succeed. */
  refused: s.boolean,
});
export type RequestFilter = s.Infer<typeof requestFilter>;

export const watchOptions = s.partial({
  ...locationFields,
  /** Also reports each message that arrives in this queue. */
  queue: s.string,
  /** Reports nothing but that queue's messages, after each change that leaves them fitting the filter. */
  changes: s.boolean,
  ...filterFields,
});
export type WatchOptions = s.Infer<typeof watchOptions>;

export type QueueName = Pick<QueueInfo, "protocol" | "account" | "name" | "region">;

export type ServerEvent =
  | { type: "clock"; data: ClockInfo }
  | { type: "faults"; data: FaultInfo[] }
  | { type: "queues"; data: { changed: QueueInfo[]; deleted: QueueName[] } }
  | { type: "requests"; data: RequestInfo[] }
  | { type: "message"; data: MessageInfo };
