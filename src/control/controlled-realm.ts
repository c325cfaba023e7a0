import type { AccountOptions } from "../azure/accounts";
import type { Engine } from "../engine/engine";
import type { EngineEvent } from "../engine/events";
import type { Queue } from "../engine/queue";
import type { Realm } from "../http/realm";
import { nextTurn } from "../support/real-time";
import { Faults } from "./faults";
import { Journal } from "./journal";
import type { QueueInfo } from "./types";

type Activity = QueueInfo["activity"];

const COUNTED_AS: Partial<Record<EngineEvent["type"], keyof Activity>> = {
  sent: "sent",
  moved: "sent",
  "dead-lettered": "sent",
  received: "received",
  deleted: "deleted",
};

/** The server's own queues, or one sandbox's, with their fault rules, their log and the requests that wait on them. */
export class ControlledRealm implements Realm {
  readonly faults = new Faults();
  readonly journal = new Journal();
  isClosing = false;
  resets = 0;
  private readonly activity = new WeakMap<Queue, Activity>();
  private isHurrying = false;
  private readonly waits = new Set<() => void>();
  private readonly watchers = new Set<() => void>();

  constructor(
    readonly engine: Engine,
    readonly azureAccounts: AccountOptions[],
    readonly sqsAccountId: string,
  ) {
    engine.events.listen(({ type, queue }) => {
      const field = COUNTED_AS[type];
      if (field) this.activityOf(queue)[field]++;
    });
  }

  activityOf(queue: Queue): Activity {
    if (!this.activity.has(queue)) this.activity.set(queue, { sent: 0, received: 0, deleted: 0 });
    return this.activity.get(queue)!;
  }

  onInterrupt(listener: () => void): () => void {
    return listen(this.waits, listener, this.isClosing || this.isHurrying);
  }

  /** Returns the way to stop listening. */
  onClosing(listener: () => void): () => void {
    return listen(this.watchers, listener, this.isClosing);
  }

  async reset(): Promise<void> {
    // What one test left waiting must not land in the next test's queues or log.
    await this.finishRequests();
    this.engine.reset();
    this.faults.clear();
    this.journal.clear();
    this.resets++;
  }

  beginClosing(): Promise<void> {
    this.isClosing = true;
    for (const listener of this.watchers) listener();
    return this.finishRequests();
  }

  /** Hurries the requests that are held by a latency or a long poll, and resolves once they have done their work. */
  private async finishRequests(): Promise<void> {
    if (this.waits.size === 0) return;
    this.isHurrying = true;
    for (const listener of this.waits) listener();
    await nextTurn();
    await this.engine.whenReady();
    await nextTurn();
    this.isHurrying = false;
  }
}

function listen(listeners: Set<() => void>, listener: () => void, isAlreadyDue: boolean): () => void {
  listeners.add(listener);
  if (isAlreadyDue) void Promise.resolve().then(listener);
  return () => listeners.delete(listener);
}
