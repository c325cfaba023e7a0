// What a protocol needs from the control side. src/control implements it.
import type { Engine } from "../engine/engine";

export type Protocol = "azure" | "sqs";

/** What a request is about. A field is empty until the protocol has worked it out. */
export interface Subject {
  protocol: Protocol;
  account: string;
  operation: string;
  queue: string;
  /** The id that an SDK gives to all the attempts of one call. */
  callId: string;
  /** For a client that gives each attempt an id of its own: something that only identical requests share. */
  fingerprint?: () => string;
}

export interface Outcome {
  /** 0 if the connection was cut. */
  status: number;
  /** "OK", an error code, "ConnectionReset" or "ResponseDropped". */
  outcome: string;
  reason?: string;
  /** How many messages a get, peek or receive returned. */
  messages?: number;
  /** How many the real service would bill, if it bills such a request at all. By default one. */
  transactions?: number;
}

/** What fault rules do to a request as a whole. */
export interface Disruption {
  ruleId: string;
  latencyMs: number;
  error?: string;
  reset?: boolean;
  dropResponse?: boolean;
}

/** Queues that share a clock, fault rules and a request log: the server's own, or one sandbox's. */
export interface Realm {
  readonly engine: Engine;
  /** How many times it has been reset. */
  readonly resets: number;
  readonly faults: {
    readonly isEmpty: boolean;
    disruptionFor(subject: Subject): Disruption | undefined;
    /** The id of a rule that does this to the request. One that has `struck` it already is not counted again. */
    strike(fault: "duplicate" | "reorder", subject: Subject, struck: string | undefined): string | undefined;
  };
  /** Lets a request that is waiting stop when the realm is reset or closed. Returns the way to stop listening. */
  onInterrupt(listener: () => void): () => void;
  readonly journal: {
    record(client: string, subject: Subject, outcome: Outcome, faultRuleId: string | undefined): void;
  };
}
