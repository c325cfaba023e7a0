import { LargeMap } from "../util/large-map";
import { type Counts, isHidden, type Message, type MessageChanges, type MessageState } from "./message";
import { bySequence, byVisibility, type Ordering } from "./ordering";
import { sortedSet } from "./sorted";

/** Messages with no expiry of their own sort by age, which is the order in which a queue's retention takes them. */
const byExpiry = (a: Message, b: Message): number =>
  (a.expiresAt === b.expiresAt ? a.insertedAt - b.insertedAt : a.expiresAt - b.expiresAt) || bySequence(a, b);

const byBurial = (a: Message, b: Message): number => a.token - b.token;

/** One queue's messages in memory, arranged so that every lookup takes logarithmic time. */
export class MessageIndex {
  readonly counts: Counts = { ready: 0, delayed: 0, leased: 0, buried: 0, damaged: 0 };
  bodyBytes = 0;
  /** Grows with every change, so that a watcher can tell when to look again. */
  changes = 0;
  private readonly byId = new LargeMap<string, Message>();
  private readonly hidden = sortedSet(byVisibility);
  private readonly burials = sortedSet(byBurial);
  private readonly expiring = sortedSet(byExpiry);
  private readonly arrived = sortedSet(bySequence);

  constructor(private readonly ordering: Ordering) {}

  get size(): number {
    return this.arrived.size;
  }

  get(id: string): Message | undefined {
    return this.byId.get(id);
  }

  add(message: Message): void {
    this.byId.add(message.id, message);
    this.arrived.set(message, undefined);
    this.expiring.set(message, undefined);
    this.schedule(message);
  }

  remove(message: Message): void {
    this.unschedule(message);
    this.expiring.delete(message);
    this.byId.delete(message.id);
    this.arrived.delete(message);
  }

  /** Every receive does this, so it avoids the cost of `Object.assign`. */
  setState(
    message: Message,
    state: MessageState,
    visibleAt = message.visibleAt,
    token = message.token,
  ): void {
    this.unschedule(message);
    message.state = state;
    message.visibleAt = visibleAt;
    message.token = token;
    this.schedule(message);
  }

  change(message: Message, changes: Partial<Pick<Message, "bodyBytes" | "token">> & MessageChanges): void {
    this.unschedule(message);
    Object.assign(message, changes);
    this.schedule(message);
  }

  all(): Iterable<Message> {
    return this.byId.values();
  }

  ready(): Iterable<Message> {
    return this.ordering.ready();
  }

  *delayed(): Generator<Message> {
    for (const message of this.hidden.keys()) if (message.state === "delayed") yield message;
  }

  buried(): Iterable<Message> {
    return this.burials.keys();
  }

  /** Buried ones come last. */
  inDeliveryOrder(): Message[] {
    return this.ordering.inOrder(this.hidden.keysArray()).concat(this.burials.keysArray());
  }

  arrivedAfter(sequence: number): Iterable<Message> {
    return this.arrived.keys({ sequence: sequence + 1 } as Message);
  }

  nextToAppear(): Message | undefined {
    return this.hidden.minKey();
  }

  nextToExpire(): Message | undefined {
    return this.expiring.minKey();
  }

  private schedule(message: Message): void {
    this.ordering.add(message);
    if (isHidden(message)) this.hidden.set(message, undefined);
    if (message.state === "buried") this.burials.set(message, undefined);
    this.counts[message.state]++;
    this.changes++;
    this.bodyBytes += message.bodyBytes;
  }

  private unschedule(message: Message): void {
    this.ordering.remove(message);
    if (isHidden(message)) this.hidden.delete(message);
    if (message.state === "buried") this.burials.delete(message);
    this.counts[message.state]--;
    this.changes++;
    this.bodyBytes -= message.bodyBytes;
  }
}
