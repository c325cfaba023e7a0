import type { AccountOptions } from "../azure/accounts";
import type { Engine } from "../engine/engine";
import type { Realm } from "../http/realm";
import { nextTurn } from "../support/real-time";
import { Faults } from "./faults";
import { Journal } from "./journal";

/** The server's own queues, or one sandbox's, with their fault rules, their log and the requests that wait on them. */
export class ControlledRealm implements Realm {
  readonly faults = new Faults();
  readonly journal = new Journal();
  isClosing = false;
  resets = 0;
  private isHurrying = false;
  private readonly waits = new Set<() => void>();
  private readonly watchers = new Set<() => void>();

  constructor(
    readonly engine: Engine,
    readonly azureAccounts: AccountOptions[],
    readonly sqsAccountId: string,
  ) {}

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

  /** Hurries the requests that are held by a latency or a long poll, and resolves once they are answered. */
  private async finishRequests(): Promise<void> {
    if (this.waits.size === 0) return;
    this.isHurrying = true;
    for (const listener of this.waits) listener();
    await nextTurn();
    // A failed write has been reported to those requests.
    await this.engine.written().catch(() => {});
    await nextTurn();
    this.isHurrying = false;
  }
}

function listen(listeners: Set<() => void>, listener: () => void, isAlreadyDue: boolean): () => void {
  listeners.add(listener);
  if (isAlreadyDue) void Promise.resolve().then(listener);
  return () => listeners.delete(listener);
}
