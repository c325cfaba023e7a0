import { MemoryReservation, NoRoomError, processBudget } from "../engine/budget";
import type { Actor, Cause } from "../engine/events";
import type { Delivery } from "../engine/message";
import type { Queue } from "../engine/queue";
import type { Receiver } from "../engine/receiving";
import { andThen, isPromise } from "../util/and-then";
import { messageOf } from "../util/errors";
import { printable, shorten } from "../util/log";
import { realNow } from "../util/real-time";
import { KIB } from "../util/units";
import type { Connection } from "./connection";
import { type Answer, Failure, type Outcome } from "./outcome";
import { RequestEffects } from "./request-effects";
import { newRequestTarget, type RequestTarget } from "./request-target";
import type { Sandbox, WorkerIdentity } from "./sandbox";

/** How the test kit reaches a sandbox's requests. */
export interface RequestHooks {
  /** Whether any request may be delayed, failed or cut off. */
  readonly mayInterfere: boolean;
  /** For an authorized request, before its work. A `Failure` refuses it. */
  beforeCall(context: RequestContext): Promise<void> | void;
  /** When a receive knows its messages, and has not leased them yet. It may throw too, but cannot wait. */
  onRead(context: RequestContext, queue: Queue, deliveries: Delivery[]): void;
  /** For every request, once its work is stored. Gives the outcome, which cuts the connection if its status is 0. */
  beforeReply(context: RequestContext, outcome: Outcome): Outcome | Promise<Outcome>;
}

/** The faults that act on single messages within a request. */
export interface MessageFaults {
  wants: Receiver<Queue>["wantsFault"];
  failsEntry(index: number, count: number): boolean;
}

export const hooksBySandbox = new WeakMap<Sandbox, RequestHooks>();

/** What a request costs before it has a body or a reply. */
export const REQUEST_BYTES = 2 * KIB;

/** One request of any protocol: it goes through the hooks, does its work, waits for the store and is logged. */
export class RequestContext implements Receiver<Queue>, Actor {
  readonly target: RequestTarget;
  readonly effects = new RequestEffects();
  /** Whoever sends the reply releases it. */
  readonly memory = new MemoryReservation(processBudget.inFlight);
  /** Set by the protocol. Only such a request meets faults, is shed under load, or is billed. */
  isAuthorized = false;
  /** Set by `beforeCall`, from when the request counts as under way. */
  isAdmitted = false;
  /** Set by the protocol. */
  worker: WorkerIdentity | undefined;
  /** Set if its worker died, or gave it up, before its work. It then leaves no trace. */
  isAbandoned = false;
  /** A protocol clears it for an answer that rests on no lazy change. */
  waitsForLazyChanges = true;
  /** For a long poll: whether it may wait, whether it has had to, and how to end that wait. */
  mayWait = true;
  hasWaited = false;
  stopWaiting: (() => void) | undefined;
  faults: MessageFaults | undefined;
  /** How often its sandbox had been reset when it arrived, and when its work ended. */
  readonly resetsAtStart: number;
  resetsAtEnd = 0;
  private knownCause: Cause | undefined;

  /** The protocol changes `sandbox` once it knows whose request this is. A call of the control API has no protocol. */
  constructor(
    public sandbox: Sandbox,
    readonly connection: Connection,
    protocol = "",
  ) {
    this.target = newRequestTarget(protocol);
    this.resetsAtStart = sandbox.resets;
    this.memory.add(REQUEST_BYTES);
  }

  get hooks(): RequestHooks {
    return hooksBySandbox.get(this.sandbox)!;
  }

  get cause(): Cause {
    const { protocol, operation } = this.target;
    // Without a client, a call of the control API is never taken for a worker's.
    const client = protocol && this.connection.client;
    return (this.knownCause ??= {
      client,
      worker: this.worker?.name,
      workerId: this.worker?.id,
      operation,
      request: undefined,
      fault: undefined,
      sdkCall: undefined,
      callId: "",
    });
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
    const isBilled =
      this.isAuthorized && result.status < 500 && result.status !== 401 && result.status !== 403;
    result.transactions = isBilled ? (result.transactions ?? 1) : 0;
    const pending = this.hooks.beforeReply(this, result);
    const outcome = isPromise(pending) ? await pending : pending;
    this.log(outcome);
    if (outcome === result || outcome.status !== 0) return result.reply;
    this.connection.cut();
    return undefined;
  }

  /** Settles once all that `work` did or saw is stored. Even a refusal may rest on an unwritten change. */
  async whenStored<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    try {
      const result = work();
      return isPromise(result) ? await result : result;
    } finally {
      const { engine, resets } = this.sandbox;
      this.resetsAtEnd = resets;
      await (this.waitsForLazyChanges ? engine.written() : engine.writtenExceptLazy());
    }
  }

  /** Does the request's work, once the hooks and the engine allow. */
  perform<Result>(work: () => Result | Promise<Result>): Result | Promise<Result> {
    const { engine } = this.sandbox;
    const admitted = this.isAuthorized ? this.hooks.beforeCall(this) : undefined;
    const ready = andThen(admitted, () => engine.whenReady(this.target.queue));
    return andThen(ready, () => {
      if (engine.failure) throw engine.failure;
      if (this.isAuthorized) this.memory.pool.require(0);
      return this.act(work);
    });
  }

  /** The changes that `step` makes before it returns are recorded as this request's. */
  act<Result>(step: () => Result): Result {
    const { events, clock } = this.sandbox.engine;
    const previous = events.actor;
    events.actor = this;
    try {
      return clock.atOneInstant(step);
    } finally {
      events.actor = previous;
    }
  }

  noteChanged(messageId: string): void {
    this.effects.noteChanged(messageId);
  }

  noteRead(queue: Queue, deliveries: Delivery[]): void {
    (this.effects.queuesRead ??= new Set()).add(queue);
    this.hooks.onRead(this, queue, deliveries);
  }

  wantsFault(...question: Parameters<Receiver<Queue>["wantsFault"]>): boolean {
    return this.faults?.wants(...question) ?? false;
  }

  /** Whether a fault wants this entry of a batch to fail. */
  failsEntry(index: number, count: number): boolean {
    const fails = this.faults?.failsEntry(index, count) ?? false;
    if (fails) (this.effects.failedEntries ??= new Set()).add(index);
    return fails;
  }

  /** Has a long poll answered now, unless it is one that cannot be answered with nothing. */
  endWait(): void {
    if (this.target.waitsForever) return;
    this.mayWait = false;
    this.stopWaiting?.();
  }

  /** For an error that the protocol does not know. */
  failureOf(error: unknown): Failure {
    if (error instanceof Failure) return error;
    if (error instanceof NoRoomError) return new Failure("busy", error.message);
    this.sandbox.engine.report(error);
    return new Failure("internal", messageOf(error));
  }

  private log({ status, outcome, reason = "" }: Outcome): void {
    const { sandbox, target, connection } = this;
    sandbox.lastUsedAt = realNow();
    sandbox.changed.raise();
    const { log } = sandbox.engine;
    const level = outcome === "OK" ? "request" : "refusal";
    if (!log || log.wants?.(level) === false) return;
    const request = `${this.worker?.name ?? connection.client} ${target.operation || "Unknown"} ${shorten(target.location, 200)}`;
    log(
      level,
      printable(`${request} ${status}${outcome === "OK" ? "" : ` ${outcome}: ${shorten(reason, 600)}`}`),
    );
  }
}
