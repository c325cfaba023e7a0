// One set of queues with its clock, and a request's way through it. The server's own queues are the default sandbox.
import type { Engine } from "../engine/engine";
import { detach, shorten } from "../util/log";
import { nextLoopTurn, realNow } from "../util/real-time";
import { Signal } from "../util/signal";

const MAX_NAME_LENGTH = 300;

/** Who a request is from, if it has a worker's credentials. */
export interface WorkerIdentity {
  readonly id: string;
  readonly name: string;
}

/** One worker's own credentials or port for one protocol. */
export interface WorkerAccess<Info = object> {
  info: Info;
  /** Does what the death of its process would, where the protocol has connections that last. */
  end?(): void;
  remove(): void;
}

/** One protocol's part in a sandbox. */
export interface ProtocolBinding<Info = object> {
  /** The first is the one that is meant when none is named. */
  accounts(): string[];
  /** For a protocol whose accounts appear on first use: adds this one, if it may exist. */
  openAccount?(name: string): void;
  /** What a client needs in order to connect. */
  info(withSecrets: boolean): Info;
  addWorker?(worker: WorkerIdentity): WorkerAccess<Info> | Promise<WorkerAccess<Info>>;
  /** Opens any port of its own. It is called once the sandbox is seeded. */
  listen?(): Promise<void>;
  /** Resolves when its requests have been answered. */
  close?(): Promise<void> | void;
}

export class Sandbox {
  /** By the protocol's name. */
  readonly bindings = new Map<string, ProtocolBinding>();
  /** Raised after anything that a watcher might show. */
  readonly changed = new Signal();
  /** Tells the requests that are waiting to stop, at a reset or at the end. */
  readonly interruption = new Signal();
  readonly wasReset = new Signal();
  readonly closing = new Signal();
  readonly closed = new Signal();
  /** For people. Several may have the same. */
  name: string | undefined;
  resets = 0;
  /** Authorized requests so far, and the long polls that are waiting now. */
  requests = 0;
  longPolls = 0;
  /** In real time, for finding forgotten sandboxes. */
  lastUsedAt = realNow();

  /** The default sandbox has no `id`. */
  constructor(
    readonly engine: Engine,
    readonly id?: string,
  ) {
    engine.events.listen(() => this.changed.raise());
  }

  /** A long name is cut and not refused, since it may be a test's, with all its parameters. */
  setName(name: string): void {
    this.name = detach(shorten(name.trim(), MAX_NAME_LENGTH)) || undefined;
  }

  async listen(): Promise<void> {
    for (const binding of this.bindings.values()) await binding.listen?.();
  }

  async reset(): Promise<void> {
    // What one test left waiting must not land in the next test's queues.
    await this.finishRequests();
    try {
      await this.engine.thinOut();
    } finally {
      this.interruption.isLatched = this.closing.isLatched;
    }
    this.engine.reset();
    this.resets++;
    this.wasReset.raise();
  }

  /** Resolves when its own ports have closed. The engine is still open. */
  async stopServing(): Promise<void> {
    if (this.closing.isLatched) return;
    this.closing.latch();
    await this.finishRequests();
    await Promise.all([...this.bindings.values()].map(async (binding) => binding.close?.()));
  }

  /** Call it once it has stopped serving. */
  async close(): Promise<void> {
    await this.engine.close();
    this.closed.latch();
  }

  /** Resolves once the requests that were waiting have done their work. */
  private async finishRequests(): Promise<void> {
    const isAnyWaiting = this.interruption.hasListeners;
    this.interruption.latch();
    if (!isAnyWaiting) return;
    await nextLoopTurn();
    await this.engine.whenReady();
    await nextLoopTurn();
  }
}
