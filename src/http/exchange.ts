import type { IncomingMessage, ServerResponse } from "node:http";
import { type Hold, NoRoomError } from "../engine/budget";
import type { Receiver } from "../engine/queue";
import { messageOf } from "../support/errors";
import { type LogSink, printable, shorten } from "../support/log";
import { clearTimeout, setTimeout } from "../support/real-time";
import { BodyTooLargeError, ClientGoneError, readBody } from "./body";
import { holdForRequest, releaseWhenSent, REQUEST_BYTES } from "./in-flight";
import { STALL_TIMEOUT_MS } from "./limits";
import type { Disruption, Outcome, Realm, Subject } from "./realm";
import { type Reply, send } from "./reply";

/** An error that is no protocol's own, sorted into the kinds that each has a word for. */
export interface Trouble {
  /** For "injected", `message` is the code of the error that a fault rule asks for. */
  kind: "injected" | "tooLarge" | "malformed" | "busy" | "internal";
  message: string;
}

export interface Answer {
  reply: Reply;
  outcome: Outcome;
}

class InjectedError extends Error {}

export function clientAddressOf({ socket }: IncomingMessage): string {
  return (socket.remoteAddress ?? "").replace(/^::ffff:/, "");
}

/** How the client reaches the server, which inside a container is not how the server sees itself. */
export function originOf({ socket, headers }: IncomingMessage): string {
  return `${"encrypted" in socket ? "https" : "http"}://${headers.host ?? `localhost:${socket.localPort}`}`;
}

/** One request's passage through what all protocols share: limits, faults, the wait for the store, and the logs. */
export class Exchange implements Receiver {
  /** These three are filled in by the protocol as it understands the request. */
  realm: Realm;
  readonly subject: Subject;
  isAuthorized = false;
  readonly hold: Hold = holdForRequest();
  private readonly client: string;
  private disruption: Disruption | undefined;
  private ruleId: string | undefined;

  constructor(
    private readonly incoming: IncomingMessage,
    private readonly response: ServerResponse,
    private readonly server: { realm: Realm; log: LogSink | undefined },
    protocol: Subject["protocol"],
  ) {
    this.realm = server.realm;
    this.subject = { protocol, account: "", operation: "", queue: "", callId: "" };
    this.client = clientAddressOf(incoming);
  }

  readBody(limitBytes: number): Buffer | Promise<Buffer> {
    return readBody(this.incoming, limitBytes, this.hold);
  }

  /** Sends the answer once all that it rests on is stored. Even a refusal may rest on an unwritten change. */
  async respond(
    place: () => string,
    answer: () => Promise<Answer>,
    refuse: (error: unknown) => Answer,
  ): Promise<void> {
    let result: Answer;
    try {
      result = await answer();
    } catch (error) {
      result = refuse(error);
    }
    const { resets } = this.realm;
    this.hold.release();
    this.hold.add(REQUEST_BYTES + (result.reply.body?.length ?? 0));
    try {
      await this.realm.engine.written();
    } catch (error) {
      result = refuse(error);
    }
    const outcome = this.deliver(result);
    if (this.realm.resets === resets)
      this.realm.journal.record(this.client, this.subject, outcome, this.ruleId);
    this.log(place, outcome);
  }

  /** Does the work of an authorized request. */
  async perform<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    const { engine, faults } = this.realm;
    if (!faults.isEmpty) await this.suffer(faults.disruptionFor(this.subject));
    const delay = engine.whenReady();
    if (delay) await delay;
    this.hold.share.require(0);
    return work();
  }

  wantsFault(fault: "duplicate" | "reorder"): boolean {
    const ruleId = this.realm.faults.strike(fault, this.subject, this.ruleId);
    this.ruleId = ruleId ?? this.ruleId;
    return ruleId !== undefined;
  }

  /** Calls `listener` if the client leaves. Returns the way to stop listening. */
  onClientGone(listener: () => void): () => void {
    const { socket } = this.incoming;
    socket.setMaxListeners(0).once("end", listener).once("close", listener);
    return () => socket.off("end", listener).off("close", listener);
  }

  get isClientGone(): boolean {
    return !this.incoming.socket.readable;
  }

  classify(error: unknown): Trouble {
    const message = messageOf(error);
    if (error instanceof InjectedError) return { kind: "injected", message };
    if (error instanceof BodyTooLargeError) return { kind: "tooLarge", message };
    if (error instanceof ClientGoneError) return { kind: "malformed", message };
    if (error instanceof NoRoomError) return { kind: "busy", message };
    this.realm.engine.report(error);
    return { kind: "internal", message };
  }

  /** Returns the outcome as the client met it. */
  private deliver({ reply, outcome }: Answer): Outcome {
    const { reset, dropResponse, error } = this.disruption ?? {};
    const isBilled =
      this.isAuthorized && outcome.status < 500 && outcome.status !== 401 && outcome.status !== 403;
    outcome.transactions = isBilled ? (outcome.transactions ?? 1) : 0;
    if (reset || dropResponse || error) outcome.reason = `Fault rule ${this.ruleId} did this.`;
    releaseWhenSent(this.hold, this.response);
    if (!reset && !dropResponse) {
      send(this.response, reply);
      return outcome;
    }
    this.cutConnection();
    return { ...outcome, status: 0, outcome: reset ? "ConnectionReset" : "ResponseDropped" };
  }

  /** `place` is what the log shows of the URL. */
  private log(place: () => string, { status, outcome, reason }: Outcome): void {
    const { log } = this.server;
    const level = outcome === "OK" ? "request" : "refusal";
    if (!log || log.wants?.(level) === false) return;
    const operation = this.subject.operation || this.incoming.method;
    const result = outcome === "OK" ? status : `${status} ${outcome}: ${shorten(reason ?? "", 600)}`;
    log(level, printable(`${this.client} ${operation} ${shorten(place(), 200)} ${result}`));
  }

  private async suffer(disruption: Disruption | undefined): Promise<void> {
    if (!disruption) return;
    this.disruption = disruption;
    this.ruleId = disruption.ruleId;
    if (disruption.latencyMs > 0) await this.delay(disruption.latencyMs);
    if (disruption.reset || disruption.error) throw new InjectedError(disruption.error ?? "");
  }

  /** A client that gives up does not stop the operation, as it would not on a slow network. */
  private delay(durationMs: number): Promise<void> {
    this.incoming.socket.setTimeout(durationMs + STALL_TIMEOUT_MS);
    return new Promise((resolve) => {
      const timer = setTimeout(end, durationMs);
      const stopWaiting = this.realm.onInterrupt(end);
      function end(): void {
        clearTimeout(timer);
        stopWaiting();
        resolve();
      }
    });
  }

  private cutConnection(): void {
    const { socket } = this.incoming;
    // Only a plain TCP socket can send a reset.
    if ("encrypted" in socket || socket.destroyed) socket.destroy();
    else socket.resetAndDestroy();
  }
}
