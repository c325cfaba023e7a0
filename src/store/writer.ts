import { type Deferred, deferred } from "../support/deferred";
import { setImmediate } from "../support/real-time";
import type { Database } from "./medium";

export interface WriterHooks {
  /** Called just before a batch is written. What it puts goes into that batch. */
  sealing(): void;
  /** Called before anyone who waits for the batch hears of it. */
  written(putBytes: number): void;
  failed(error: unknown): void;
}

interface Batch {
  /** The last change to each key. Null deletes it. */
  changes: Map<string, string | null>;
  done: Deferred;
}

/**
 * Gathers changes into batches and writes one at a time, because LevelDB does not order two.
 * It writes nothing after a failure: LevelDB would accept records behind a torn one and lose them later.
 */
export class Writer {
  private gathering: Batch | undefined;
  private writing: Batch | undefined;
  private failed = false;

  constructor(
    private readonly database: Database,
    private readonly fsync: boolean,
    private readonly hooks: WriterHooks,
  ) {}

  put(key: string, value: string): void {
    this.nextBatch().changes.set(key, value);
  }

  delete(key: string): void {
    this.nextBatch().changes.set(key, null);
  }

  /** Makes sure that there will be another batch. */
  touch(): void {
    this.nextBatch();
  }

  /** Synchronous, so that a decision and the body it is about cannot drift apart. */
  get(key: string): string | undefined {
    const holder = this.gathering?.changes.has(key) ? this.gathering : this.writing;
    const unwritten = holder?.changes.get(key);
    return unwritten === undefined ? this.database.getSync(key) : (unwritten ?? undefined);
  }

  written(): Promise<void> {
    return (this.gathering ?? this.writing)?.done.promise ?? Promise.resolve();
  }

  /** Stops for good, and fails everyone who waits now or later. */
  fail(error: unknown): void {
    if (this.failed) return;
    this.failed = true;
    this.hooks.failed(error);
    this.writing?.done.reject(error);
    this.nextBatch().done.reject(error);
  }

  private nextBatch(): Batch {
    if (!this.gathering) {
      this.gathering = { changes: new Map(), done: deferred() };
      // The requests that arrived together with this one get to join it.
      if (!this.writing) setImmediate(() => void this.writeAll());
    }
    return this.gathering;
  }

  private async writeAll(): Promise<void> {
    while (this.gathering && !this.failed) {
      this.hooks.sealing();
      const batch = (this.writing = this.gathering);
      this.gathering = undefined;
      try {
        this.hooks.written(await this.write(batch));
      } catch (error) {
        this.fail(error);
      }
      batch.done.resolve();
    }
    this.writing = undefined;
  }

  private async write({ changes }: Batch): Promise<number> {
    const batch = this.database.batch();
    let putBytes = 0;
    for (const [key, value] of changes) {
      if (value === null) batch.del(key);
      else batch.put(key, value);
      putBytes += key.length + (value?.length ?? 0);
    }
    await batch.write({ sync: this.fsync } as object);
    return putBytes;
  }
}
