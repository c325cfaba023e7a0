// A realm is one world of queues, the server's own or a sandbox's, with its clock, its fault rules and its log.
// This folder takes a request of any protocol through it, and knows nothing of sockets.
import type { Engine } from "../engine/engine";
import type { EngineEvent } from "../engine/events";
import type { Queue } from "../engine/queue";
import { nextTurn } from "../support/real-time";
import { Signal } from "../support/signal";
import { Turns } from "../support/turns";
import { Faults } from "./faults";
import { Gate } from "./gate";
import { History } from "./history";
import { Journal } from "./journal";
import { Readers } from "./readers";
import type { MessageCall } from "./subject";

/** One protocol's part in a realm. */
export interface Attachment<Info = object> {
  /** The first is the one that is meant when none is named. */
  accounts(): string[];
  /** For a protocol whose accounts appear on first use: adds this one, if it may exist. */
  openAccount?(name: string): void;
  /** What a client needs in order to connect. */
  info(withSecrets: boolean): Info;
  /** Opens any port of its own. It is called once the realm is seeded. */
  listen?(): Promise<void>;
  /** Resolves when its requests have been answered. */
  close?(): Promise<void> | void;
}

/** Follows a server's own realm and each new sandbox. */
export interface Observer {
  follow(realm: Realm): void;
  /** Asked before a call that no rule has hit. It returns true if it has added a rule for that call. */
  meet(realm: Realm, call: MessageCall): boolean;
}

type Activity = Record<"sent" | "received" | "deleted", number>;

const COUNTED_AS: Partial<Record<EngineEvent["type"], keyof Activity>> = {
  sent: "sent",
  moved: "sent",
  "dead-lettered": "sent",
  received: "received",
  deleted: "deleted",
};

export class Realm {
  readonly faults: Faults;
  readonly history = new History();
  readonly readers: Readers;
  readonly gate = new Gate();
  observer: Observer | undefined;
  readonly journal = new Journal();
  /** By the protocol's name. */
  readonly attachments = new Map<string, Attachment>();
  /** Raised after anything that a watcher might show. */
  readonly changed = new Signal();
  /** Tells the requests that are waiting to stop, at a reset or at the end. */
  readonly hurry = new Signal();
  readonly closing = new Signal();
  /** By the names of queues. */
  readonly seeding = new Turns();
  resets = 0;
  private readonly activity = new WeakMap<Queue, Activity>();

  /** The server's own has no `sandboxId`. */
  constructor(
    readonly engine: Engine,
    readonly sandboxId?: string,
  ) {
    this.faults = new Faults(engine.clock);
    this.readers = new Readers(engine.clock);
    engine.events.listen((event) => {
      const { type, queue } = event;
      this.history.note(event);
      if (type === "queue-deleted") this.readers.byQueue.delete(queue);
      const field = COUNTED_AS[type];
      if (field) this.activityOf(queue)[field]++;
      this.changed.raise();
    });
  }

  /** Messages since this process loaded the queue. */
  activityOf(queue: Queue): Activity {
    if (!this.activity.has(queue)) this.activity.set(queue, { sent: 0, received: 0, deleted: 0 });
    return this.activity.get(queue)!;
  }

  async listen(): Promise<void> {
    for (const attachment of this.attachments.values()) await attachment.listen?.();
  }

  async reset(): Promise<void> {
    // What one test left waiting must not land in the next test's queues.
    await this.finishRequests();
    try {
      await this.engine.thinOut();
    } finally {
      this.hurry.isHeld = this.closing.isHeld;
    }
    this.engine.reset();
    this.faults.clear();
    this.journal.clear();
    this.history.clear();
    this.resets++;
  }

  /** Once it has stopped serving. */
  async close(): Promise<void> {
    await this.engine.close();
    this.history.clear();
  }

  /** Resolves when its own ports have closed. The engine is still open. */
  async stopServing(): Promise<void> {
    if (this.closing.isHeld) return;
    this.closing.hold();
    await this.finishRequests();
    await Promise.all([...this.attachments.values()].map(async (attachment) => attachment.close?.()));
  }

  /** Resolves once the requests that were held by a latency or a long poll have done their work. */
  private async finishRequests(): Promise<void> {
    const isAnyWaiting = this.hurry.hasListeners || this.gate.opened !== undefined;
    this.gate.open();
    this.hurry.hold();
    if (!isAnyWaiting) return;
    await nextTurn();
    await this.engine.whenReady();
    await nextTurn();
  }
}
