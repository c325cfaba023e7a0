export interface Outcome {
  /** In HTTP's terms. 0 if the connection was cut. */
  status: number;
  /** "OK", an error code, "ConnectionReset" or "ResponseDropped". */
  outcome: string;
  reason?: string;
  /** How many messages a get, peek or receive returned. */
  messages?: number;
  /** How many the real service would bill, if it bills such a request at all. By default one. */
  transactions?: number;
  /** Set if nobody is at work on its messages now, as after a push that was refused. */
  leavesNoWork?: boolean;
}

export interface Answer<Reply> extends Outcome {
  reply: Reply;
}

/** An error of a kind that each protocol words in its own way. An injected one's message is the code to answer with. */
export class Failure extends Error {
  constructor(
    readonly kind: "injected" | "tooLarge" | "malformed" | "busy" | "internal",
    message: string,
  ) {
    super(message);
  }
}
