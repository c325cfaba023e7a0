// Long work is done in slices, with requests served in between. A slice is measured in work and not in time, so
// that a small job is never interrupted, and calls that were made together keep their order.
import { nextLoopTurn, realNow } from "./real-time";

/** A unit is about the work of storing a short message. */
export const UNITS_PER_SLICE = 1000;
/** For work that writes. A request then also waits for the batches before its own, with their slices. */
export const UNITS_PER_WRITE = UNITS_PER_SLICE / 4;
export const QUEUE_UNITS = 3;
const BYTES_PER_UNIT = 1024;
const MAX_SLICE_MS = 4;

export function unitsOfText(length: number): number {
  return 1 + length / BYTES_PER_UNIT;
}

export class WorkSlicer {
  private units = 0;

  constructor(private readonly unitsPerSlice = UNITS_PER_SLICE) {}

  /** Whether a slice has been done. The caller must then let others in. */
  spend(units = 1): boolean {
    this.units += units;
    if (this.units <= this.unitsPerSlice) return false;
    this.units = 0;
    return true;
  }
}

/**
 * For work that allocates much beside a large heap. While V8 marks that heap the same work takes many times as long,
 * so every slice but the first also ends after a few milliseconds.
 */
export class TimedSlicer extends WorkSlicer {
  private endsAt: number | undefined = Infinity;

  override spend(units?: number): boolean {
    const now = realNow();
    const isLate = now > (this.endsAt ??= now + MAX_SLICE_MS);
    if (!super.spend(isLate ? Infinity : units)) return false;
    this.endsAt = undefined;
    return true;
  }
}

/** Work that can be done in slices or in one go. It yields after each slice. */
export type Slices<Result> = Generator<void, Result, void>;

export function inOneGo<Result>(work: Slices<Result>): Result {
  for (;;) {
    const next = work.next();
    if (next.done) return next.value;
  }
}

export async function inSlices<Result>(work: Slices<Result>): Promise<Result> {
  for (; ; await nextLoopTurn()) {
    const next = work.next();
    if (next.done) return next.value;
  }
}
