import { Hold, NoRoomError, processBudget } from "../engine/budget";
import type { Actor, Cause } from "../engine/events";
import type { Delivery } from "../engine/message";
import type { Queue } from "../engine/queue";
import type { Receiver } from "../engine/receiving";
import { andThen } from "../support/and-then";
import { deferred } from "../support/deferred";
import { messageOf } from "../support/errors";
import { printable, shorten } from "../support/log";
import { clearTimeout, setTimeout } from "../support/real-time";
import { KIB } from "../support/units";
import type { Injection } from "./faults";
import { Footprint } from "./footprint";
import { Injector } from "./injector";
import type { Realm } from "./realm";
import type { Subject } from "./subject";

/** All that a passage needs of a connection. */
export interface Wire {
  readonly client: string;
  /** Only its identity matters: it is the same for all the requests of one connection. */
  readonly socket: object;
  readonly isGone: boolean;
  /** Returns the way to stop listening. */
  onGone(listener: () => void): () => void;
  cut(): void;
}

/** For a request that the emulator makes of itself: nobody can leave, and there is nothing to cut. */
export function internalWire(client: string): Wire {
  return { client, socket: {}, isGone: false, onGone: () => () => {}, cut() {} };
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
export class Passage implements Receiver, Actor {
  readonly subject: Subject;
  /** Whoever sends the reply releases it. */
  readonly hold = new Hold(processBudget.inFlight);
  /** Set by the protocol. Only such a request meets faults, is shed under load, or is billed. */
  isAuthorized = false;
  /** Whether it was a long poll that had to wait. */
  hasWaited = false;
  /** How often its realm had been reset when it arrived. */
  readonly resetsAtStart: number;
  private isAdmitted = false;
  private injector: Injector | undefined;
  private readonly footprint: Footprint = new Footprint(this);
  /** From a rule that could tell only from the messages that it applies. */
  private lateLatencyMs = 0;
  private resetsSeen = 0;

  /** The protocol changes `realm` once it knows whose request this is. */
  constructor(
    public realm: Realm,
    readonly wire: Wire,
    protocol = "",
  ) {
    this.subject = {
      protocol,
      account: "",
      operation: "",
      queue: "",
      place: "",
      callId: "",
      family: undefined,
      queues: undefined,
      fingerprint: undefined,
      mentions: undefined,
    };
    this.resetsAtStart = realm.resets;
    this.hold.add(REQUEST_BYTES);
  }

  get cause(): Cause {
    return this.footprint.cause;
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
    const { id, reset, dropResponse, error, partial } = this.injector?.injection ?? {};
    if (this.lateLatencyMs > 0) await this.delay(this.lateLatencyMs);
    const isBilled =
      this.isAuthorized && result.status < 500 && result.status !== 401 && result.status !== 403;
    result.transactions = isBilled ? (result.transactions ?? 1) : 0;
    if (reset || dropResponse || error || partial) result.reason = `Fault rule ${id} did this.`;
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
  perform<Result>(work: () => Result | Promise<Result>): Result | Promise<Result> {
    const { engine, gate } = this.realm;
    const admitted = this.isAuthorized ? andThen(gate.opened, () => this.admit()) : undefined;
    const ready = andThen(admitted, () => engine.whenReady(this.subject.queue));
    return andThen(ready, () => {
      if (engine.failure) throw engine.failure;
      if (this.isAuthorized) this.hold.share.require(0);
      return this.act(work);
    });
  }

  /** The changes that `step` makes before it returns are put down to this request. */
  act<Result>(step: () => Result): Result {
    const { events, clock } = this.realm.engine;
    const previous = events.actor;
    events.actor = this;
    try {
      return clock.atOneInstant(step);
    } finally {
      events.actor = previous;
    }
  }

  noteChanged(messageId: string): void {
    this.footprint.noteChanged(messageId);
  }

  /** For a send that was taken for a repeat of the message with this id. */
  noteDropped(queue: Queue, id: string, text: string): void {
    this.footprint.noteDropped(queue, id, text);
  }

  noteRead(queue: Queue, deliveries: Delivery[]): void {
    this.footprint.noteRead(queue, deliveries.length);
    if (deliveries.length === 0 || (this.realm.faults.isEmpty && !this.realm.observer)) return;
    // A long poll may have begun before the first rule was added.
    const injection = (this.injector ??= new Injector(this.realm, this.subject)).atDelivery(
      queue,
      deliveries,
    );
    this.lateLatencyMs += injection?.latencyMs ?? 0;
    refuseIfTold(injection);
  }

  wantsFault(fault: "duplicate" | "reorder", text?: string): boolean {
    return this.injector?.wants(fault, text) ?? false;
  }

  /** Whether a fault rule wants this entry of a batch to fail. */
  failsEntry(index: number, count: number): boolean {
    return this.injector?.failsEntry(index, count) ?? false;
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
    if (this.isAdmitted) realm.readers.underWay--;
    if (realm.resets === this.resetsSeen) this.footprint.file(result, this.isAdmitted, this.injector?.struck);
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

  private admit(): Promise<void> | undefined {
    const { faults, readers, observer } = this.realm;
    this.isAdmitted = true;
    readers.requests++;
    readers.underWay++;
    return !faults.isEmpty || observer ? this.meetFaults() : undefined;
  }

  private async meetFaults(): Promise<void> {
    this.injector = new Injector(this.realm, this.subject);
    const injection = this.injector.atArrival();
    if (injection?.latencyMs) await this.delay(injection.latencyMs);
    refuseIfTold(injection);
  }

  /** A client that gives up does not stop the operation, as it would not on a slow network. */
  private async delay(durationMs: number): Promise<void> {
    const { promise, resolve } = deferred();
    const timer = setTimeout(resolve, durationMs);
    const stopListening = this.realm.hurry.listen(resolve);
    await promise;
    clearTimeout(timer);
    stopListening();
  }
}

function refuseIfTold(injection: Injection | undefined): void {
  if (injection?.reset || injection?.error) throw new Failure("injected", injection.error ?? "");
}
