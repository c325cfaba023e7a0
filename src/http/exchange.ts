import type { IncomingMessage, ServerResponse } from "node:http";
import { type Hold, NoRoomError } from "../engine/budget";
import { StoreFailedError } from "../engine/engine";
import type { Mischief, Queue } from "../engine/queue";
import { messageOf } from "../support/errors";
import { type LogSink, printable, shorten } from "../support/log";
import { clearTimeout, setTimeout } from "../support/real-time";
import { BodyTooLargeError, ClientGoneError, readBody } from "./body";
import { holdForRequest, releaseWhenSent } from "./in-flight";
import { STALL_TIMEOUT_MS } from "./limits";
import type { Disruption, Outcome, Realm, Subject } from "./realm";
import { type Reply, send } from "./reply";

/** An error that is no protocol's own, sorted into the kinds that each has a word for. */
export interface Trouble {
  /** For "injected", `message` is the code of the error that a fault rule asks for. */
  kind: "injected" | "tooLarge" | "malformed" | "busy" | "internal";
  message: string;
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
export class Exchange {
  /** Both are filled in by the protocol as it understands the request. */
  realm: Realm;
  readonly subject: Subject;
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

  /** Does the work of an authorized request, and settles only when what it saw and did is stored. */
  async perform(work: () => Reply | Promise<Reply>): Promise<Reply> {
    const { engine, faults } = this.realm;
    if (!faults.isEmpty) await this.suffer(faults.disruptionFor(this.subject));
    // After a jump in time, the alarms work off the backlog in slices, where this request would do it in one.
    if (engine.clock.hasDueAlarm) await engine.clock.ringDue();
    this.hold.share.require(0);
    try {
      const result = work();
      const reply = "status" in result ? result : await result;
      this.hold.add(reply.body?.length ?? 0);
      return reply;
    } finally {
      // A refusal too may rest on a change that is not written yet.
      await engine.written();
    }
  }

  mischiefFor(queue: Queue): Mischief | undefined {
    const { faults } = this.realm;
    const mischief = faults.isEmpty ? undefined : faults.mischiefFor(this.subject, queue.counts().ready);
    this.ruleId ??= mischief?.ruleId;
    return mischief;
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
    if (!(error instanceof StoreFailedError))
      this.server.log?.("warning", printable((error as Error).stack ?? message));
    return { kind: "internal", message };
  }

  /** `place` is what the log shows of the URL. */
  finish(reply: Reply, place: string, outcome: Outcome): void {
    const { reset, dropResponse, error } = this.disruption ?? {};
    releaseWhenSent(this.hold, this.response);
    if (reset || dropResponse) {
      outcome = { status: 0, outcome: reset ? "ConnectionReset" : "ResponseDropped" };
      this.cutConnection();
    } else {
      send(this.response, reply);
    }
    if (reset || dropResponse || error) outcome.reason = `Fault rule ${this.ruleId} did this.`;
    this.realm.journal.record(this.client, this.subject, outcome, this.ruleId);

    const { status, outcome: code, reason } = outcome;
    const operation = this.subject.operation || this.incoming.method;
    const line = (): string => {
      const result = code === "OK" ? status : `${status} ${code}: ${shorten(reason ?? "", 600)}`;
      return printable(`${this.client} ${operation} ${shorten(place, 200)} ${result}`);
    };
    const level = code === "OK" ? "request" : "refusal";
    if (this.server.log && this.server.log.wants?.(level) !== false) this.server.log(level, line());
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
