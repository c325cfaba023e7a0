import type { PendingTimer } from "./probe";
import type { Worker } from "./worker";

/** The first may only show that a process was still loading its code. */
const VAIN_WAITS_NEEDED = 2;
/** A delay with jitter never comes again. */
const MAX_DELAYS_KEPT = 1000;

/**
 * Which timers of a worker in another process are pauses, in which it does nothing, and not limits on work that we cannot
 * see. They are told apart by their delays. A search keeps this from run to run.
 */
export class BackOffDetector {
  private readonly byDelay = new Map<string, { vainWaits: number; hasSeenWork: boolean }>();
  private readonly counted = new WeakSet<Worker["last"]>();

  isPause(worker: Worker, timer: PendingTimer): boolean {
    const seen = this.byDelay.get(keyOf(worker, timer));
    return seen !== undefined && seen.vainWaits >= VAIN_WAITS_NEEDED && !seen.hasSeenWork;
  }

  /** It stayed silent for as long as it was given. */
  noteVainWait(worker: Worker, timer: PendingTimer): void {
    if (this.counted.has(worker.last)) return;
    this.counted.add(worker.last);
    this.entryOf(worker, timer).vainWaits++;
  }

  /** It made a call, took a step or cleared the timer before that was due. A shutdown ends any pause, and shows nothing. */
  noteWork(worker: Worker, timer: PendingTimer): void {
    if (worker.state === "running") this.entryOf(worker, timer).hasSeenWork = true;
  }

  private entryOf(worker: Worker, timer: PendingTimer): { vainWaits: number; hasSeenWork: boolean } {
    const key = keyOf(worker, timer);
    const entry = this.byDelay.get(key) ?? { vainWaits: 0, hasSeenWork: false };
    if (this.byDelay.size < MAX_DELAYS_KEPT) this.byDelay.set(key, entry);
    return entry;
  }
}

function keyOf({ name }: Worker, { delayMs }: PendingTimer): string {
  return `${name} ${delayMs}`;
}
