export type MessageState = "delayed" | "ready" | "leased";

/** What scheduling needs to know about a message. It is held in memory; the body is not. */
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
}

export interface Body<Properties = unknown> {
  text: string;
  /** JSON that a protocol keeps beside the text. The engine does not look inside. */
  properties?: Properties;
  /** The queue that it was dead-lettered from. */
  origin?: string;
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
  /** These give it a past, for seeds and for moves between queues. */
  id?: string;
  ageMs?: number;
  dequeueCount?: number;
  firstReceivedAt?: number;
}

/** A checked message, ready to be sent. */
export interface Draft<Properties = unknown> {
  body: Body<Properties>;
  options: SendOptions;
}

export type Counts = Record<MessageState, number>;

export function sizeOf({ text, properties }: Body): number {
  return Buffer.byteLength(text) + (properties === undefined ? 0 : JSON.stringify(properties).length);
}
