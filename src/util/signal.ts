/** An event without data. */
export class Signal {
  /** While this is set, a listener that is added later is called too. */
  isLatched = false;
  private readonly listeners = new Set<() => void>();

  get hasListeners(): boolean {
    return this.listeners.size > 0;
  }

  /** Returns a function that removes the listener. */
  listen(listener: () => void): () => void {
    this.listeners.add(listener);
    if (this.isLatched) void Promise.resolve().then(() => this.listeners.has(listener) && listener());
    return () => this.listeners.delete(listener);
  }

  raise(): void {
    for (const listener of this.listeners) listener();
  }

  latch(): void {
    this.isLatched = true;
    this.raise();
  }
}
