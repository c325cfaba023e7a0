export class Signal {
  /** While it is, a new listener is called too. */
  isLatched = false;
  private readonly listeners = new Set<() => void>();

  get hasListeners(): boolean {
    return this.listeners.size > 0;
  }

  /** Returns the way to stop listening. */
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
