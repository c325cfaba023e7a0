// The schemas of queues and messages, as the control API gives and takes them.
import { allFields, PROTOCOLS, type ProtocolName } from "../../protocols/parts";
import * as s from "../../util/schema/schema";
import type { ClockInfo } from "../clock/schemas";
import type { FaultInfo } from "../faults/schemas";
import type { RequestInfo } from "../history/schemas";

export const protocol = s.oneOf(PROTOCOLS.map(({ name }) => name as ProtocolName));
export const messageState = s.oneOf(["ready", "delayed", "leased", "buried"]);
export type MessageState = s.Infer<typeof messageState>;

export const locationFields = {
  /** Needed only where two protocols have a queue of that name. */
  protocol,
  /** By default the first account. */
  account: s.string,
  /** Needed only where two regions have a queue of that name. */
  region: s.string,
};
export type QueueLocation = Partial<s.Values<typeof locationFields>>;

export const counts = s.object(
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
    /** Differs after any change to the messages, or to their dates, as when the clock goes back to real time. */
    revision: s.string,
  },
  {
    /** One without a region answers in all of them. */
    region: s.string,
  },
);
export type QueueInfo = s.Infer<typeof queueInfo>;

export const createdQueue = s.object({ queue: queueInfo, isNew: s.boolean });
export type CreatedQueue = s.Infer<typeof createdQueue>;

export const queueLink = s.object({ name: s.string, maxReceives: s.count }, { region: s.string });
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
export const match = s.object({ field: s.string, before: s.string, found: s.string, after: s.string });
export type Match = s.Infer<typeof match>;

export const messageInfo = s.object(
  {
    id: s.string,
    text: s.string,
    state: messageState,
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

/** `state` is what it was before. */
export const endedLease = s.object({
  id: s.string,
  state: s.oneOf(["ready", "delayed", "leased", "buried", "damaged"]),
});
export type EndedLease = s.Infer<typeof endedLease>;

export const filterFields = {
  state: messageState,
  /** An id or 8 characters of one, or a piece of the text, in any case and through its encodings. A page also looks in the group and the attributes. */
  search: s.string,
};
export type MessageFilter = Partial<s.Values<typeof filterFields>>;

export const pageFields = {
  ...filterFields,
  /** The same search, trimmed, which gives each message its `match`. */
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
  state: messageState,
  /** Only those that were dead-lettered from this queue. */
  deadLetteredFrom: s.string,
};
export type MoveOptions = Partial<s.Values<typeof moveFields>>;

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

export interface Watcher {
  stop(): void;
  /** Resolves when it has been stopped, or the server has gone. */
  ended: Promise<void>;
}
