// What goes into and comes out of the control API. All of it is JSON; times are ISO 8601.

export type Protocol = "azure" | "sqs";
export type MessageState = "ready" | "delayed" | "leased";
/** Such as "500ms", "31s", "1h30m" or "7d". */
export type DurationText = string;

export interface ServerInfo {
  version: string;
  strict: boolean;
  /** The Azure accounts. Only the public development key is ever given. */
  accounts: { name: string; key?: string }[];
  sqs?: SqsInfo;
}

export interface SqsInfo {
  port: number;
  accountId: string;
  /** Only when the server takes any credentials, or to the creator of a sandbox. */
  credentials?: SqsCredentials;
}

export interface SqsCredentials {
  accessKeyId: string;
  secretAccessKey: string;
}

export interface SandboxInfo extends ServerInfo {
  id: string;
  connectionString: string;
}

export interface ClockInfo {
  /** Message time. */
  now: string;
  /** How far it is ahead of real time. */
  offsetMs: number;
  frozen: boolean;
}

export interface QueueLocation {
  /** By default Azure, or SQS if only SQS has a queue of that name. */
  protocol?: Protocol;
  /** By default the first account. */
  account?: string;
  /** Needed only where two regions have a queue of that name. */
  region?: string;
}

export type Counts = Record<MessageState | "total", number>;

export interface QueueInfo {
  protocol: Protocol;
  account: string;
  name: string;
  /** One without a region answers in all of them. */
  region?: string;
  counts: Counts;
  /** Messages since the server started. */
  activity: { sent: number; received: number; deleted: number };
  /** Differs after any change to the messages. */
  revision: string;
}

export interface MessageInfo {
  id: string;
  text: string;
  /** Set when `text` has been cut to `maxTextLength`. */
  truncated?: true;
  state: MessageState;
  dequeueCount: number;
  insertedAt: string;
  /** When its delay or lease ends, or ended. */
  visibleAt: string;
  expiresAt: string | null;
  /** SQS only. */
  group?: string;
  attributes?: Record<string, MessageAttribute>;
}

export interface MessageAttribute {
  DataType: string;
  StringValue?: string;
  /** Base64. */
  BinaryValue?: string;
}

export interface MessageFilter {
  state?: MessageState;
  /** Found, in any case, in the id, the text, or the text decoded from base64. */
  search?: string;
}

export interface PageRequest extends MessageFilter {
  cursor?: string;
  /** At most 1,000. The default is 100. */
  limit?: number;
  maxTextLength?: number;
}

/** A page may be short, or even empty, and still have a next one. */
export interface Page<Item = MessageInfo> {
  messages: Item[];
  nextCursor?: string;
}

export interface MoveOptions {
  /** By default all the messages. */
  ids?: string[];
  /** By default counts start again, so that a poison message gets new attempts. */
  keepDequeueCount?: boolean;
}

export interface FaultRule {
  /** Each of these four narrows the rule. */
  protocol?: Protocol;
  account?: string;
  operation?: string;
  queue?: string;

  /** Answers with this error code and does nothing else. */
  error?: string;
  /** Waits this long in real time first. It can go with `error`, `reset` or `dropResponse`. */
  latency?: DurationText;
  /** Cuts the connection before the operation. */
  reset?: boolean;
  /** Cuts the connection after the operation is stored. */
  dropResponse?: boolean;
  /** Delivers the received messages a second time, even if they are deleted first. */
  duplicate?: boolean;
  /** Delivers the newest of the next 32 messages first. */
  reorder?: boolean;

  /** Ends the rule after this many requests. */
  attempts?: number;
  /** Ends the rule after this many SDK calls, each with all its retries. */
  calls?: number;
  /** From 0 to 1. The same `seed` picks the same requests. */
  probability?: number;
  seed?: number;
}

export interface FaultInfo extends FaultRule {
  id: string;
  hits: number;
  /** False once its attempts or calls are used up. */
  active: boolean;
}

export interface RequestInfo {
  /** Grows by one with each request. */
  id: number;
  /** Real time. */
  time: string;
  client: string;
  protocol: Protocol;
  account: string;
  operation: string;
  queue: string;
  /** The same for all the attempts of one SDK call. */
  callId: string;
  /** 0 if the connection was cut. */
  status: number;
  /** "OK", an error code, "ConnectionReset" or "ResponseDropped". */
  outcome: string;
  reason?: string;
  messages?: number;
  /** The id of the fault rule that hit it. */
  fault?: string;
}

export interface RequestFilter {
  queue?: string;
  operation?: string;
  /** Only those that did not succeed. */
  refused?: boolean;
}

export interface Transactions {
  /** What the real service would bill. Each operation's `count` is its part of this. */
  total: number;
  /** The gets, peeks and receives that returned nothing, and their share of all that succeeded. */
  emptyPolls: number;
  emptyPollShare: number;
  operations: Record<string, { count: number; refused: number; emptyPolls: number }>;
}

/** Their names alone, or descriptions by name. A list of descriptions has one for each region. */
export type SeedQueues = string[] | Record<string, SeedQueue | SeedQueue[] | null>;

export interface Seed {
  /** The first Azure account's queues. */
  queues?: SeedQueues;
  /** Other Azure accounts' queues. */
  accounts?: Record<string, { queues?: SeedQueues }>;
  sqs?: { queues?: SeedQueues };
}

/** The forms of a seed that an export uses. */
export interface ExportedSeed extends Seed {
  queues?: Record<string, SeedQueue>;
  accounts?: Record<string, { queues: Record<string, SeedQueue> }>;
  sqs?: { queues: Record<string, SeedQueue | SeedQueue[]> };
}

export interface SeedQueue {
  /** Azure only. */
  metadata?: Record<string, string>;
  policies?: { id: string; start?: string; expiry?: string; permissions?: string }[];
  /** SQS only. Without one, it answers in every region. */
  region?: string;
  /** SQS only, as CreateQueue takes them. */
  attributes?: Record<string, unknown>;
  tags?: Record<string, string>;
  messages?: NewMessage[];
  /** How many an export had to leave out. A seed passes over it. */
  damagedMessages?: number;
}

/** A string is short for `{ text }`. */
export type NewMessage = string | MessageDescription;

export interface MessageDescription {
  /** Exactly one of `text` and `json`. */
  text?: string;
  json?: unknown;
  /** Encodes the text in base64, as Azure Functions expects. */
  base64?: boolean;
  delay?: DurationText;
  /** How long ago it was inserted. */
  age?: DurationText;
  dequeueCount?: number;
  /** Azure only. From its insertion; "never", or by default 7 days. */
  ttl?: DurationText;
  /** SQS only. */
  group?: string;
  /** A string is short for a String attribute. */
  attributes?: Record<string, MessageAttribute | string>;
  /** A send to a FIFO queue drops duplicates by it. A seed does not. */
  deduplicationId?: string;
  traceHeader?: string;
  /** The queue that a move task sends it back to. */
  deadLetteredFrom?: string;
  deadLetteredFromRegion?: string;
}

export interface SeedResult {
  createdQueues: number;
  skippedQueues: number;
  messages: number;
}

export type ServerEvent =
  | { type: "clock"; data: ClockInfo }
  | { type: "faults"; data: FaultInfo[] }
  | {
      type: "queues";
      data: { changed: QueueInfo[]; deleted: Pick<QueueInfo, "protocol" | "account" | "name" | "region">[] };
    }
  | { type: "requests"; data: RequestInfo[] }
  | { type: "message"; data: MessageInfo };
