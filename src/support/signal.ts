export class Signal {
  /** While it is, a new listener is called too. */
  isHeld = false;
  private readonly listeners = new Set<() => void>();

  get hasListeners(): boolean {
    return this.listeners.size > 0;
  }

  /** Returns the way to stop listening. */
  listen(listener: () => void): () => void {
    this.listeners.add(listener);
    if (this.isHeld) void Promise.resolve().then(() => this.listeners.has(listener) && listener());
    return () => this.listeners.delete(listener);
  }

  raise(): void {
    for (const listener of this.listeners) listener();
  }

  hold(): void {
    this.isHeld = true;
    this.raise();
  }
}
