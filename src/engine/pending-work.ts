export interface PendingItem {
  serial: number;
  /** The serial of the last item of its job. */
  lastSerial: number;
  /** A reset, or JSON that the engine does not look inside. */
  work: unknown;
}

export interface PendingWorkStore {
  savePendingItem(item: PendingItem): void;
  deletePendingItem(item: PendingItem): void;
}

const RESET = "reset";

/**
 * Jobs that are too large for one write. All of a job's items are stored before the first is done, and each is
 * removed in the step that does it. So after a crash a job can be finished, or else has changed nothing.
 */
export class PendingWork {
  private readonly items = new Map<number, PendingItem>();

  constructor(private readonly store: PendingWorkStore) {}

  /** The items of each job are in order. */
  all(): PendingItem[] {
    return [...this.items.values()];
  }

  has(item: PendingItem): boolean {
    return this.items.get(item.serial) === item;
  }

  add(item: PendingItem): void {
    this.admit(item);
    this.store.savePendingItem(item);
  }

  /** Notes a reset that has begun. Its last step removes all pending work. */
  addReset(serial: number): void {
    this.add({ serial, lastSerial: serial, work: RESET });
  }

  get hasReset(): boolean {
    return this.all().some(({ work }) => work === RESET);
  }

  remove(item: PendingItem): void {
    if (this.items.delete(item.serial)) this.store.deletePendingItem(item);
  }

  /** For the engine, with an item that is stored already. */
  admit(item: PendingItem): void {
    this.items.set(item.serial, item);
  }

  /** For the engine, once it has loaded. */
  dropHalfStoredJobs(): void {
    for (const item of this.all()) if (!this.items.has(item.lastSerial)) this.remove(item);
  }

  /** For the engine, when it throws its memory away. */
  forget(): void {
    this.items.clear();
  }
}
