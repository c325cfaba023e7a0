import BTree from "sorted-btree";
import { MINUTE } from "../support/units";
import { type EngineContext, Queue } from "./queue";
import type { QueuePolicy, QueueRecord } from "./store";

const DELETIONS_REMEMBERED_MS = MINUTE;
const MAX_DELETIONS_REMEMBERED = 100_000;

/** A set of queues with distinct names, such as one account's, and the settings that they share. */
export class Namespace<Attributes = unknown, Properties = unknown, Settings = unknown> {
  settings: Readonly<Settings> | undefined;
  private readonly queues = new BTree<string, Queue<Attributes, Properties>>();
  /** Oldest first. */
  private readonly deletedAt = new Map<string, number>();

  constructor(
    private readonly context: EngineContext,
    readonly id: string,
  ) {}

  get(name: string): Queue<Attributes, Properties> | undefined {
    return this.queues.get(name);
  }

  /** In order of name, starting at `from`. */
  *list(prefix = "", from = ""): Generator<Queue<Attributes, Properties>> {
    for (const [name, queue] of this.queues.entries(from > prefix ? from : prefix)) {
      if (!name.startsWith(prefix)) return;
      yield queue;
    }
  }

  /** The name must be free. */
  create(name: string, attributes: Attributes, policy: QueuePolicy = {}): Queue<Attributes, Properties> {
    const { clock, ledger, store } = this.context;
    ledger.requireRoom(ledger.costOfQueue(attributes));
    const record = {
      namespace: this.id,
      name,
      generation: ledger.nextSerial(),
      createdAt: clock.now(),
      policy,
      attributes,
    };
    store.saveQueue(record);
    return this.admit(record);
  }

  /** Takes a queue that is stored already. */
  admit(record: QueueRecord<Attributes>): Queue<Attributes, Properties> {
    const queue = new Queue<Attributes, Properties>(this.context, this, record);
    this.queues.set(record.name, queue);
    return queue;
  }

  delete(queue: Queue<Attributes, Properties>): void {
    queue.destroy();
    this.queues.delete(queue.name);
    const now = this.context.clock.now();
    this.deletedAt.delete(queue.name);
    for (const [name, time] of this.deletedAt) {
      if (now - time < DELETIONS_REMEMBERED_MS && this.deletedAt.size < MAX_DELETIONS_REMEMBERED) break;
      this.deletedAt.delete(name);
    }
    this.deletedAt.set(queue.name, now);
  }

  /** Deletions are remembered for a minute. */
  wasDeletedWithin(name: string, durationMs: number): boolean {
    return this.context.clock.now() - (this.deletedAt.get(name) ?? -Infinity) < durationMs;
  }

  reset(): void {
    for (const queue of [...this.list()]) this.delete(queue);
    this.deletedAt.clear();
    this.saveSettings(undefined);
  }

  saveSettings(settings: Settings | undefined): void {
    this.settings = settings;
    this.context.store.saveSettings(this.id, settings);
  }
}
