import type { Worker } from "./worker";

/** The first may only show that a process was still loading its code. */
const MAX_VAIN_WAITS = 2;

/** Which workers in another process poll while their handlers are at work. A search keeps this from run to run. */
export class ConcurrencyDetector {
  private readonly seen = new Set<string>();
  private readonly vainWaits = new Map<string, number>();

  isSeenIn({ name }: Worker): boolean {
    return this.seen.has(name);
  }

  /** One that polls with a message in hand may only be filling a buffer. It shows which if its poll is held. */
  isPossibleIn(worker: Worker): boolean {
    return (
      this.isSeenIn(worker) || (worker.isPolling && (this.vainWaits.get(worker.name) ?? 0) < MAX_VAIN_WAITS)
    );
  }

  look(worker: Worker): void {
    if (worker.isPolling && worker.activities > 0) this.seen.add(worker.name);
  }

  noteVainWait({ name }: Worker): void {
    this.vainWaits.set(name, (this.vainWaits.get(name) ?? 0) + 1);
  }
}
