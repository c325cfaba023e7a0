import BTree from "sorted-btree";
import { MINUTE } from "../util/units";
import { OVERDRAFT_TO_LOAD } from "./usage";
import { type EngineContext, Queue } from "./queue";
import type { NamespaceRecord, QueuePolicy, QueueRecord } from "./store";

const DELETIONS_REMEMBERED_MS = MINUTE;
const MAX_DELETIONS_REMEMBERED = 100_000;

/** A space sorts before anything in a name, so that keys are in the order of their names. */
const keyOf = (name: string, region: string | undefined): string =>
  region === undefined ? name : `${name} ${region}`;

/** A set of queues, such as one account's, and the settings that they share. */
export class Namespace<Attributes = unknown, Properties = unknown, Settings = unknown> {
  /** For the engine, which loads it. */
  record: Readonly<NamespaceRecord>;
  private readonly queues = new BTree<string, Queue<Attributes, Properties>>();
  /** The same queues. A lookup here costs the same however many there are. */
  private readonly byKey = new Map<string, Queue<Attributes, Properties>>();
  /** Oldest first. */
  private readonly deletedAt = new Map<string, number>();

  constructor(
    private readonly context: EngineContext,
    readonly id: string,
  ) {
    this.record = { id, settings: undefined, lastId: 0 };
  }

  get settings(): Readonly<Settings> | undefined {
    return this.record.settings as Settings | undefined;
  }

  /** The region's own queue of that name, or else the one that has no region. */
  get(name: string, region?: string): Queue<Attributes, Properties> | undefined {
    const queue = this.byKey.get(keyOf(name, region)) ?? this.byKey.get(name);
    return queue?.name === name ? queue : undefined;
  }

  /** The same, but with no region given it also finds a region's queue, if only one has that name. */
  find(name: string, region?: string): Queue<Attributes, Properties> | undefined {
    const queue = this.get(name, region);
    if (queue || region !== undefined) return queue;
    const [first, second] = this.named(name);
    return second ? undefined : first;
  }

  /** The queues of that name, in whichever region. */
  named(name: string): Queue<Attributes, Properties>[] {
    const found = this.queues.getRange(name, `${name}!`).map(([, queue]) => queue);
    return found.filter((queue) => queue.name === name);
  }

  /** Those of all regions, in order of name, starting at `from`. */
  *list(prefix = "", from = ""): Generator<Queue<Attributes, Properties>> {
    for (const [, queue] of this.queues.entries(from > prefix ? from : prefix)) {
      if (!queue.name.startsWith(prefix)) return;
      yield queue;
    }
  }

  /** The name must be free in the region. */
  create(
    name: string,
    attributes: Attributes,
    policy: QueuePolicy = {},
    region?: string,
  ): Queue<Attributes, Properties> {
    const { clock, usage, store, events } = this.context;
    const generation = usage.nextSerial();
    const record = {
      namespace: this.id,
      name,
      region,
      generation,
      createdAt: clock.now(),
      policy,
      attributes,
    };
    const queue = this.admit(record, 0);
    store.saveQueue(record);
    events.recordQueueEvent("queue-created", queue);
    return queue;
  }

  /** For the engine, with a queue that is stored already. */
  admit(record: QueueRecord<Attributes>, overdraft = OVERDRAFT_TO_LOAD): Queue<Attributes, Properties> {
    this.context.usage.requireRoom(this.context.usage.costOfQueue(record.attributes), overdraft);
    const queue = new Queue<Attributes, Properties>(this.context, this, record);
    const key = keyOf(record.name, record.region);
    this.queues.set(key, queue);
    this.byKey.set(key, queue);
    return queue;
  }

  delete(queue: Queue<Attributes, Properties>): void {
    const key = keyOf(queue.name, queue.region);
    queue.destroy();
    this.queues.delete(key);
    this.byKey.delete(key);
    const now = this.context.clock.now();
    this.deletedAt.delete(key);
    for (const [earlier, time] of this.deletedAt) {
      if (now - time < DELETIONS_REMEMBERED_MS && this.deletedAt.size < MAX_DELETIONS_REMEMBERED) break;
      this.deletedAt.delete(earlier);
    }
    this.deletedAt.set(key, now);
  }

  /** Deletions are remembered for a minute. */
  wasDeletedWithin(name: string, durationMs: number, region?: string): boolean {
    const times = [name, keyOf(name, region)].map((key) => this.deletedAt.get(key) ?? -Infinity);
    return this.context.clock.now() - Math.max(...times) < durationMs;
  }

  reset(): void {
    for (const queue of [...this.list()]) this.delete(queue);
    this.deletedAt.clear();
    this.saveSettings(undefined);
  }

  /** The next message id. None is used twice, even after a reset. */
  nextId(): string {
    const { id, settings, lastId } = this.record;
    this.record = { id, settings, lastId: lastId + 1 };
    this.context.store.saveNamespace(this.record);
    return String(this.record.lastId);
  }

  saveSettings(settings: Settings | undefined): void {
    this.record = { ...this.record, settings };
    this.context.store.saveNamespace(this.record);
  }
}
