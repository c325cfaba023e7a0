import { MemoryReservation, processBudget } from "../engine/budget";
import { type Deferred, deferred } from "../util/deferred";
import { setImmediate } from "../util/real-time";
import { KeyedMutex } from "../util/keyed-mutex";
import type { RowSink } from "./database";

/** The last change to each key. Null deletes it. */
export type UnwrittenRows = Map<string, string | null>;

export interface BatchWriterHooks {
  /** Called just before a batch is written. What it puts goes into that batch. */
  beforeWrite(): void;
  write(changes: UnwrittenRows): Promise<void>;
  failed(error: unknown): void;
}

interface WriteBatch {
  changes: UnwrittenRows;
  memory: MemoryReservation;
  done: Deferred;
  /** False while all its changes are lazy. */
  isDue: boolean;
}

const CHANGE_OVERHEAD_BYTES = 150;
const MAX_LAZY_CHANGES = 2000;
const DATABASE = ["database"];
const NOTHING_TO_WAIT_FOR = Promise.resolve();

/** Returns the size of what it puts. */
export function applyChanges(changes: UnwrittenRows, sink: RowSink): number {
  let bytes = 0;
  for (const [key, value] of changes) {
    if (value === null) sink.del(key);
    else sink.put(key, value);
    bytes += key.length + (value?.length ?? 0);
  }
  return bytes;
}

/**
 * Gathers changes into batches and writes one at a time, because LevelDB does not order two.
 * It writes nothing after a failure: LevelDB would accept records behind a torn one and lose them later.
 */
export class BatchWriter implements RowSink {
  private gathering: WriteBatch | undefined;
  private writing: WriteBatch | undefined;
  private failure: Promise<void> | undefined;
  private isLazy = false;
  private hooks!: BatchWriterHooks;
  private readonly mutex = new KeyedMutex();

  /** It must be idle. */
  start(hooks: BatchWriterHooks): void {
    this.hooks = hooks;
    this.failure = undefined;
  }

  put(key: string, value: string): void {
    this.change(key, value);
  }

  del(key: string): void {
    this.change(key, null);
  }

  /** The changes that `step` makes start no batch. They go with the next one, or at a `flush`. */
  lazily(step: () => void): void {
    this.isLazy = (this.gathering?.changes.size ?? 0) < MAX_LAZY_CHANGES;
    try {
      step();
    } finally {
      this.isLazy = false;
    }
  }

  flush(): void {
    if (this.gathering) this.touch();
  }

  /** Makes sure that there will be another batch. */
  touch(): void {
    const batch = this.gather();
    if (!batch || batch.isDue) return;
    batch.isDue = true;
    // The requests that arrived together with this one get to join it.
    if (!this.writing) setImmediate(() => void this.writeAll());
  }

  /** The value that a key is going to have, or undefined if it has no unwritten change. */
  unwritten(key: string): string | null | undefined {
    return (this.gathering?.changes.has(key) ? this.gathering : this.writing)?.changes.get(key);
  }

  /** For the `write` hook: moves all that has been gathered since into the batch that it is writing. */
  takeGathered(): void {
    this.gathering?.changes.forEach((value, key) => this.writing!.changes.set(key, value));
    this.gathering?.changes.clear();
  }

  written(): Promise<void> {
    this.flush();
    return this.writtenExceptLazy();
  }

  writtenExceptLazy(): Promise<void> {
    const last = this.gathering?.isDue ? this.gathering : this.writing;
    return this.failure ?? last?.done.promise ?? NOTHING_TO_WAIT_FOR;
  }

  /** No batch is written while `read` runs. */
  betweenBatches<Result>(read: () => Promise<Result>): Promise<Result> {
    return this.mutex.runExclusive(DATABASE, read);
  }

  /** Stops until it is started again, and fails everyone who waits now or later. */
  fail(error: unknown): void {
    if (this.failure) return;
    const { memory, done } = this.gather()!;
    this.gathering = undefined;
    this.failure = done.promise;
    memory.release();
    this.hooks.failed(error);
    this.writing?.done.reject(error);
    done.reject(error);
  }

  private change(key: string, value: string | null): void {
    if (!this.isLazy) this.touch();
    const batch = this.gather();
    batch?.changes.set(key, value);
    batch?.memory.add(CHANGE_OVERHEAD_BYTES + (value?.length ?? 0));
  }

  /** The batch that takes changes now. There is none after a failure. */
  private gather(): WriteBatch | undefined {
    if (this.failure) return undefined;
    return (this.gathering ??= {
      changes: new Map(),
      memory: new MemoryReservation(processBudget.inFlight),
      done: deferred(),
      isDue: false,
    });
  }

  private async writeAll(): Promise<void> {
    while (this.gathering?.isDue) {
      this.hooks.beforeWrite();
      const batch = this.gathering;
      this.writing = batch;
      this.gathering = undefined;
      try {
        await this.mutex.runExclusive(DATABASE, () => this.hooks.write(batch.changes));
      } catch (error) {
        this.fail(error);
      }
      batch.memory.release();
      batch.done.resolve();
    }
    this.writing = undefined;
  }
}
