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
}

const CHANGE_OVERHEAD_BYTES = 150;
const DATABASE = ["database"];
const NOTHING_TO_WAIT_FOR = Promise.resolve();

/** Remutex the size of what it puts. */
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

  /** Makes sure that there will be another batch. */
  touch(): void {
    if (this.gathering || this.failure) return;
    this.gathering = {
      changes: new Map(),
      memory: new MemoryReservation(processBudget.inFlight),
      done: deferred(),
    };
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
    return this.failure ?? (this.gathering ?? this.writing)?.done.promise ?? NOTHING_TO_WAIT_FOR;
  }

  /** No batch is written while `read` runs. */
  betweenBatches<Result>(read: () => Promise<Result>): Promise<Result> {
    return this.mutex.runExclusive(DATABASE, read);
  }

  /** Stops until it is started again, and fails everyone who waits now or later. */
  fail(error: unknown): void {
    if (this.failure) return;
    this.touch();
    const { memory, done } = this.gathering!;
    this.gathering = undefined;
    this.failure = done.promise;
    memory.release();
    this.hooks.failed(error);
    this.writing?.done.reject(error);
    done.reject(error);
  }

  private change(key: string, value: string | null): void {
    this.touch();
    this.gathering?.changes.set(key, value);
    this.gathering?.memory.add(CHANGE_OVERHEAD_BYTES + (value?.length ?? 0));
  }

  private async writeAll(): Promise<void> {
    while (this.gathering) {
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
