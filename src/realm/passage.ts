import { Hold, NoRoomError, processBudget } from "../engine/budget";
import type { Receiver } from "../engine/queue";
import { deferred } from "../support/deferred";
import { messageOf } from "../support/errors";
import { printable, shorten } from "../support/log";
import { clearTimeout, setTimeout } from "../support/real-time";
import { KIB } from "../support/units";
import type { Injection } from "./faults";
import type { Realm } from "./realm";

/** All that a passage needs of a connection. */
export interface Wire {
  readonly client: string;
  readonly isGone: boolean;
  /** Returns the way to stop listening. */
  onGone(listener: () => void): () => void;
  /** No answer will come for this long, which must not be taken for a stall. */
  expectSilence(durationMs: number): void;
  cut(): void;
}

/** What a request is about. A field is empty until the protocol has worked it out. */
export interface Subject {
  protocol: string;
  account: string;
  operation: string;
  queue: string;
  /** What the console's log shows of where it was sent. */
  place: string;
  /** The id that an SDK gives to all the attempts of one call. */
  callId: string;
  /** For a client that gives each attempt an id of its own: something that only identical requests share. */
  fingerprint?: () => string;
}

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
}

export interface Answer<Reply> extends Outcome {
  reply: Reply;
}

/** An error that is no protocol's own, of a kind that each has a word for. An injected one's message is its code. */
export class Failure extends Error {
  constructor(
    readonly kind: "injected" | "tooLarge" | "malformed" | "busy" | "internal",
    message: string,
  ) {
    super(message);
  }
}

/** What a request costs before it has a body or a reply. */
export const REQUEST_BYTES = 2 * KIB;

/** One request's way through what all share: admission, faults, the work, the wait for the store, and the logs. */
export class Passage implements Receiver {
  readonly subject: Subject;
  /** Whoever sends the reply releases it. */
  readonly hold = new Hold(processBudget.inFlight);
  /** Set by the protocol. Only such a request meets faults, is shed under load, or is billed. */
  isAuthorized = false;
  private injection: Injection | undefined;
  private ruleId: string | undefined;
  private resetsSeen = 0;

  /** The protocol changes `realm` once it knows whose request this is. */
  constructor(
    public realm: Realm,
    readonly wire: Wire,
    protocol = "",
  ) {
    this.subject = { protocol, account: "", operation: "", queue: "", place: "", callId: "" };
    this.hold.add(REQUEST_BYTES);
  }

  /** Resolves with the reply to send, or with nothing if a fault has cut the connection. */
  async respond<Reply>(
    answer: () => Answer<Reply> | Promise<Answer<Reply>>,
    refuse: (error: unknown) => Answer<Reply>,
  ): Promise<Reply | undefined> {
    let result: Answer<Reply>;
    try {
      result = await this.whenStored(answer);
    } catch (error) {
      result = refuse(error);
    }
    const { reset, dropResponse, error } = this.injection ?? {};
    const isBilled =
      this.isAuthorized && result.status < 500 && result.status !== 401 && result.status !== 403;
    result.transactions = isBilled ? (result.transactions ?? 1) : 0;
    if (reset || dropResponse || error) result.reason = `Fault rule ${this.ruleId} did this.`;
    if (!reset && !dropResponse) {
      this.record(result);
      return result.reply;
    }
    this.record({ ...result, status: 0, outcome: reset ? "ConnectionReset" : "ResponseDropped" });
    this.wire.cut();
    return undefined;
  }

  /** Settles once all that `work` did or saw is stored. Even a refusal may rest on an unwritten change. */
  async whenStored<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    try {
      return await work();
    } finally {
      this.resetsSeen = this.realm.resets;
      await this.realm.engine.written();
    }
  }

  /** Admits the request to the engine. */
  async perform<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    const { engine, faults } = this.realm;
    if (this.isAuthorized && !faults.isEmpty) await this.inject(faults.injectionFor(this.subject));
    const delay = engine.whenReady();
    if (delay) await delay;
    if (engine.failure) throw engine.failure;
    if (this.isAuthorized) this.hold.share.require(0);
    return work();
  }

  wantsFault(fault: "duplicate" | "reorder"): boolean {
    const ruleId = this.realm.faults.strike(fault, this.subject, this.ruleId);
    this.ruleId = ruleId ?? this.ruleId;
    return ruleId !== undefined;
  }

  /** For an error that the protocol does not know. */
  failureOf(error: unknown): Failure {
    if (error instanceof Failure) return error;
    if (error instanceof NoRoomError) return new Failure("busy", error.message);
    this.realm.engine.report(error);
    return new Failure("internal", messageOf(error));
  }

  private record(result: Outcome): void {
    const { realm, subject, wire } = this;
    if (realm.resets === this.resetsSeen) realm.journal.record(wire.client, subject, result, this.ruleId);
    realm.changed.raise();
    const { status, outcome, reason = "" } = result;
    const { log } = realm.engine;
    const level = outcome === "OK" ? "request" : "refusal";
    if (!log || log.wants?.(level) === false) return;
    const ending = outcome === "OK" ? status : `${status} ${outcome}: ${shorten(reason, 600)}`;
    log(
      level,
      printable(`${wire.client} ${subject.operation || "Unknown"} ${shorten(subject.place, 200)} ${ending}`),
    );
  }

  private async inject(injection: Injection | undefined): Promise<void> {
    if (!injection) return;
    this.injection = injection;
    this.ruleId = injection.ruleId;
    if (injection.latencyMs > 0) await this.delay(injection.latencyMs);
    if (injection.reset || injection.error) throw new Failure("injected", injection.error ?? "");
  }

  /** A client that gives up does not stop the operation, as it would not on a slow network. */
  private async delay(durationMs: number): Promise<void> {
    this.wire.expectSilence(durationMs);
    const { promise, resolve } = deferred();
    const timer = setTimeout(resolve, durationMs);
    const stopListening = this.realm.hurry.listen(resolve);
    await promise;
    clearTimeout(timer);
    stopListening();
  }
}
