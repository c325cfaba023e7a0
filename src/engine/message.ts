/** Buried messages wait to be kicked, in the order of their `token`. A damaged one has lost its body. */
export type MessageState = "delayed" | "ready" | "leased" | "buried" | "damaged";

/** What scheduling needs to know about a message. It is kept in memory; the body is not. */
export interface Message {
  readonly id: string;
  /** Grows with every message sent, so it is both the order of arrival and the body's key. */
  readonly sequence: number;
  readonly insertedAt: number;
  /** Infinity for a message that never expires. */
  readonly expiresAt: number;
  /** When it became ready, or will. */
  visibleAt: number;
  state: MessageState;
  dequeueCount: number;
  /** Replaced by each receive and update, which is what makes earlier receipts stale. */
  token: number;
  bodyBytes: number;
  firstReceivedAt: number | undefined;
  readonly group: string | undefined;
  priority: number;
  /** A little JSON that its protocol can change without rewriting the body. */
  protocolState: unknown;
  /** The store sets these two to what it last wrote. `bodyChecksum` is undefined once the body is lost. */
  rowChecksum: number | undefined;
  bodyChecksum: number | undefined;
  /** Set when it moves to another queue, so that an export that has listed it can follow it. */
  successor?: { queue: MessageSource; message: Message };
}

/** The part of a queue that looks messages up. */
export interface MessageSource {
  readonly isDeleted: boolean;
  find(id: string): Readonly<Message> | undefined;
  read(messages: Iterable<Message>): Delivery[];
}

export interface Body<Properties = unknown> {
  /** Stored exactly, so it can also hold any bytes, as one character each. */
  text: string;
  /** JSON that a protocol keeps beside the text. The engine does not look inside. */
  properties?: Properties;
  /** The queue that it was dead-lettered from. */
  origin?: string;
  originRegion?: string;
}

export interface Delivery<Properties = unknown> {
  message: Readonly<Message>;
  body: Body<Properties>;
}

export interface SendOptions {
  delayMs?: number;
  /** From the time of insertion. It is not for a queue whose policy has a retention. */
  ttlMs?: number;
  group?: string;
  priority?: number;
  protocolState?: unknown;
  isBuried?: boolean;
  /** The rest are for a message that is not new: a seeded one, or one moved between queues. */
  id?: string;
  ageMs?: number;
  dequeueCount?: number;
  firstReceivedAt?: number;
}

/** What may change along with a message's state. */
export type MessageChanges = Partial<Pick<Message, "priority" | "protocolState">>;

/** A checked message, ready to be sent. */
export interface Draft<Properties = unknown> {
  body: Body<Properties>;
  options: SendOptions;
  /** Memory needed for the memos that are saved with it. */
  memoBytes?: number;
}

export type Counts = Record<MessageState, number>;

/** Whether it is going to become ready at its `visibleAt`. */
export function isHidden({ state }: Message): boolean {
  return state === "delayed" || state === "leased";
}

export function sizeOf({ text, properties }: Body): number {
  return Buffer.byteLength(text) + (properties === undefined ? 0 : JSON.stringify(properties).length);
}

export function newMessage(
  id: string,
  sequence: number,
  bodyBytes: number,
  options: SendOptions,
  now: number,
): Message {
  const { delayMs = 0, ttlMs = Infinity, ageMs = 0 } = options;
  return {
    id,
    sequence,
    insertedAt: now - ageMs,
    expiresAt: now - ageMs + ttlMs,
    visibleAt: now + delayMs,
    state: options.isBuried ? "buried" : delayMs > 0 ? "delayed" : "ready",
    dequeueCount: options.dequeueCount ?? 0,
    token: sequence,
    bodyBytes,
    firstReceivedAt: options.firstReceivedAt,
    group: options.group,
    priority: options.priority ?? 0,
    protocolState: options.protocolState,
    rowChecksum: undefined,
    bodyChecksum: undefined,
  };
}
