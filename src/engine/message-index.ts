import type { Counts, Message } from "./message";
import { type SortedSet, sortedSet, take } from "./sorted";

const bySequence = (a: Message, b: Message): number => a.sequence - b.sequence;
const byVisibility = (a: Message, b: Message): number => a.visibleAt - b.visibleAt || a.sequence - b.sequence;
const byExpiry = (a: Message, b: Message): number => a.expiresAt - b.expiresAt || a.sequence - b.sequence;

/** One queue's messages in memory, arranged so that every lookup takes logarithmic time. */
export class MessageIndex {
  readonly counts: Counts = { ready: 0, delayed: 0, leased: 0 };
  bodyBytes = 0;
  /** Grows with every change, so that a watcher can tell when to look again. */
  changes = 0;
  private readonly byId = new Map<string, Message>();
  private readonly ready = sortedSet(byVisibility);
  private readonly hidden = sortedSet(byVisibility);
  private readonly expiring = sortedSet(byExpiry);
  /** Only inspection needs this, so it is built at the first look. */
  private arrived: SortedSet<Message> | undefined;

  get size(): number {
    return this.byId.size;
  }

  get(id: string): Message | undefined {
    return this.byId.get(id);
  }

  add(message: Message): void {
    this.byId.set(message.id, message);
    this.arrived?.set(message, undefined);
    if (message.expiresAt !== Infinity) this.expiring.set(message, undefined);
    this.schedule(message);
  }

  remove(message: Message): void {
    this.unschedule(message);
    if (message.expiresAt !== Infinity) this.expiring.delete(message);
    this.byId.delete(message.id);
    this.arrived?.delete(message);
  }

  change(message: Message, changes: Partial<Pick<Message, "state" | "visibleAt" | "bodyBytes">>): void {
    this.unschedule(message);
    Object.assign(message, changes);
    this.schedule(message);
  }

  nextReady(count: number): Message[] {
    return take(this.ready.keys(), count);
  }

  arrivedAfter(sequence: number): Iterable<Message> {
    if (!this.arrived) {
      this.arrived = sortedSet(bySequence);
      for (const message of this.byId.values()) this.arrived.set(message, undefined);
    }
    return this.arrived.keys({ sequence: sequence + 1 } as Message);
  }

  nextToAppear(): Message | undefined {
    return this.hidden.minKey();
  }

  nextToExpire(): Message | undefined {
    return this.expiring.minKey();
  }

  private schedule(message: Message): void {
    (message.state === "ready" ? this.ready : this.hidden).set(message, undefined);
    this.counts[message.state]++;
    this.changes++;
    this.bodyBytes += message.bodyBytes;
  }

  private unschedule(message: Message): void {
    (message.state === "ready" ? this.ready : this.hidden).delete(message);
    this.counts[message.state]--;
    this.changes++;
    this.bodyBytes -= message.bodyBytes;
  }
}
