import { getHeapStatistics } from "node:v8";
import { MIB } from "../support/units";

export class CapacityError extends Error {
  override readonly name = "CapacityError";
}

/** The memory that stored queues and messages may take. Past it, additions are refused and nothing is lost. */
export class Capacity {
  private usedBytes = 0;

  constructor(readonly limitBytes: number = defaultLimit()) {}

  /** Throws unless `bytes` more would fit. */
  require(bytes: number): void {
    if (bytes <= 0 || this.usedBytes + bytes <= this.limitBytes) return;
    throw new CapacityError(
      `Stored messages and queues have filled their ${Math.round(this.limitBytes / MIB)} MiB of memory. ` +
        "Delete some, or give Node a larger heap with --max-old-space-size.",
    );
  }

  add(bytes: number): void {
    this.usedBytes += bytes;
  }
}

/** Leaves most of the heap for requests in flight and for the garbage collector to work in. */
function defaultLimit(): number {
  return Math.floor(getHeapStatistics().heap_size_limit * 0.4);
}
