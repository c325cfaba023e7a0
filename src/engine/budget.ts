import { getHeapStatistics } from "node:v8";
import { resourceLimits } from "node:worker_threads";
import { MIB } from "../util/units";

/** There is no memory for what was asked. Nothing has changed. */
export class NoRoomError extends Error {
  override readonly name = "NoRoomError";
}

const LARGER_HEAP = "give Node a larger heap with NODE_OPTIONS=--max-old-space-size=MEGABYTES";

/** A part of the heap that is set apart for one use. */
export class MemoryPool {
  private usedBytes = 0;

  constructor(
    readonly limitBytes: number,
    private readonly explain: (limit: string) => string,
  ) {}

  get freeBytes(): number {
    return this.limitBytes - this.usedBytes;
  }

  /** Throws unless `bytes` more would fit. */
  require(bytes: number): void {
    if (bytes > this.freeBytes) throw this.refusal();
  }

  refusal(): NoRoomError {
    return new NoRoomError(this.explain(`${Math.round(this.limitBytes / MIB)} MiB`));
  }

  add(bytes: number): void {
    this.usedBytes += bytes;
  }
}

/** What one user has taken from a pool, to be released all at once. */
export class MemoryReservation {
  private reservedBytes = 0;

  constructor(readonly pool: MemoryPool) {}

  /** For memory that is about to be used. It throws if there is none. */
  take(bytes: number): void {
    this.pool.require(bytes);
    this.add(bytes);
  }

  /** For memory that is in use already, or with a negative number for memory that has been freed. */
  add(bytes: number): void {
    this.reservedBytes += bytes;
    this.pool.add(bytes);
  }

  release(): void {
    this.add(-this.reservedBytes);
  }
}

/**
 * All the memory that clients can make the emulator use. A full store cannot stop a receive, and a flood of
 * requests cannot push out what is stored. The rest of the heap is for the garbage collector to work in.
 */
export class Budget {
  /** Queues, messages and memos. */
  readonly stored: MemoryPool;
  /** Requests, replies, unwritten changes and unread events. */
  readonly inFlight: MemoryPool;
  /** Message history. When this pool is full, old history is dropped and nothing is refused. */
  readonly history: MemoryPool;

  constructor(heapBytes: number) {
    this.stored = new MemoryPool(
      heapBytes * 0.4,
      (limit) => `Stored messages and queues may take ${limit} of memory. Delete some, or ${LARGER_HEAP}.`,
    );
    this.inFlight = new MemoryPool(
      heapBytes * 0.2,
      (limit) => `Requests in flight may take ${limit} of memory. Send less at a time, or ${LARGER_HEAP}.`,
    );
    this.history = new MemoryPool(heapBytes * 0.05, (limit) => `History may take ${limit} of memory.`);
  }
}

/**
 * V8 reports only its whole limit, which includes the space for young objects, where nothing can be kept. That is under
 * a tenth of a heap that V8 sizes itself, but can be most of one whose old space was set.
 */
function oldSpaceBytes(): number {
  const flags = [process.env.NODE_OPTIONS, ...process.execArgv].join(" ");
  const lastFlag = [...flags.matchAll(/--max.old.space.size=(\d+)/g)].at(-1);
  const setMebibytes = Number(lastFlag?.[1]) || resourceLimits.maxOldGenerationSizeMb;
  return Math.min(getHeapStatistics().heap_size_limit, (setMebibytes ?? Infinity) * MIB);
}

/** The heap belongs to the process, so all its emulators share this. */
export const processBudget = new Budget(oldSpaceBytes());
