import type { Queue } from "../engine/queue";

/** What a request is about. A field is empty until the protocol has worked it out. */
export interface Subject {
  protocol: string;
  account: string;
  operation: string;
  /** A name by which a fault rule can mean this operation along with others. */
  family?: string;
  queue: string;
  /** For a receive over several queues. */
  queues?: { has(name: string): boolean };
  /** What the console's log shows of where it was sent. */
  place: string;
  /** The id that an SDK gives to all the attempts of one call. */
  callId: string;
  /** For a client that gives each attempt an id of its own: something that only identical requests share. */
  fingerprint?: () => string;
  /** For a request that sends messages, asks for some, or names some that it holds. */
  mentions?: Mentions;
}

export type Attempt = "send" | "receive" | "delete" | "renew";

export class Mentions {
  constructor(
    readonly attempt: Attempt,
    /** Called only when a fault or a refusal needs it. It may throw if the request is wrong. */
    readonly read: () => { queue: Queue; messages: Mention[] },
    /** Whether each of its messages succeeds or fails alone. */
    readonly isBatch = false,
  ) {}
}

/** The text of a message to be sent, or the id and token from a receipt. Empty for a batch's unreadable entry. */
export interface Mention {
  text?: string;
  id?: string;
  token?: number;
}

/** Undefined if the request is too wrong to tell. Its operation will say how. */
export function readMentions({ mentions }: Subject): ReturnType<Mentions["read"]> | undefined {
  try {
    return mentions?.read();
  } catch {
    return undefined;
  }
}

/** A request that sends, is given, or names at least one message. */
export interface MessageCall {
  subject: Subject;
  queue: Queue;
  /** The faults that could strike it, besides an error and a lost reply. */
  isOpenTo: Record<"duplicate" | "reorder" | "partial", boolean>;
}
