import { setImmediate } from "../util/real-time";

/** Tries to get what it is waiting for. Returns true once it has stopped waiting, for whatever reason. */
export type Waiter = () => boolean;

/** Those who wait for a queue's messages, served in the order in which they came. */
export class Waiters {
  private readonly waiting = new Set<Waiter>();
  private isSignalled = false;

  get size(): number {
    return this.waiting.size;
  }

  /** Returns a function that removes the waiter. */
  add(waiter: Waiter): () => void {
    this.waiting.add(waiter);
    return () => this.waiting.delete(waiter);
  }

  /** A message may be available. The waiters are called after the current step, so they see all of its changes. */
  signal(): void {
    if (this.isSignalled || this.waiting.size === 0) return;
    this.isSignalled = true;
    setImmediate(() => {
      this.isSignalled = false;
      this.serve();
    });
  }

  /** Lets them try now, up to the first that gets nothing. */
  serve(): void {
    for (const waiter of this.waiting) {
      if (!waiter()) return;
      this.waiting.delete(waiter);
    }
  }
}
