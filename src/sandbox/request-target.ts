import type { Queue } from "../engine/queue";

/** What a request is about. A field is empty until the protocol has worked it out. */
export interface RequestTarget {
  protocol: string;
  account: string;
  operation: string;
  /** A name by which a fault rule can mean this operation along with others. */
  family?: string;
  queue: string;
  /** For a receive over several queues. */
  queues?: { has(name: string): boolean };
  /** For a receive that has no time limit. */
  waitsForever: boolean;
  /** What the console's log shows of where it was sent. */
  location: string;
  /** The id that an SDK gives to all the attempts of one call. */
  callId: string;
  /** For a client that gives each attempt an id of its own: something that only identical requests share. Otherwise empty. */
  fingerprint?: () => string;
  /** For a request that sends messages, asks for some, or names some that it holds. */
  messageRefs?: MessageRefs;
}

/** With every field, so that all have one layout in memory. */
export function newRequestTarget(protocol: string): RequestTarget {
  return {
    protocol,
    account: "",
    operation: "",
    queue: "",
    location: "",
    callId: "",
    waitsForever: false,
    family: undefined,
    queues: undefined,
    fingerprint: undefined,
    messageRefs: undefined,
  };
}

export type MessageAction = "send" | "receive" | "delete" | "renew";

export class MessageRefs {
  constructor(
    readonly attempt: MessageAction,
    /** Called only when a fault or a refusal needs it. It may throw if the request is wrong. */
    readonly read: () => { queue: Queue; messages: MessageRef[] },
    /** Whether each of its messages succeeds or fails alone. */
    readonly isBatch = false,
  ) {}
}

/** The text of a message to be sent, or the id and token from a receipt. Empty for a batch's unreadable entry. */
export interface MessageRef {
  text?: string;
  id?: string;
  token?: number;
}

/** Undefined if the request is too wrong to tell. Its operation will say how. */
export function readMessageRefs({ messageRefs }: RequestTarget): ReturnType<MessageRefs["read"]> | undefined {
  try {
    return messageRefs?.read();
  } catch {
    return undefined;
  }
}
