import { LargeMap } from "../util/large-map";
import { isHidden, type Message } from "./message";
import { compareText, type SortedSet, sortedSet } from "./sorted";

/** Decides which ready messages go next. It is told of every message, and again whenever one's state changes. */
export interface Ordering {
  add(message: Message): void;
  remove(message: Message): void;
  /** Nothing may change while this is being read. */
  ready(): Iterable<Message>;
  /** The ready and hidden messages. Sent to an empty queue in this order, they would be delivered as they are here. */
  inOrder(hidden: Message[]): Message[];
}

export const bySequence = (a: Message, b: Message): number => a.sequence - b.sequence;
export const byVisibility = (a: Message, b: Message): number => a.visibleAt - b.visibleAt || bySequence(a, b);

/** A message's token dates from its arrival or its latest receive, so one that fails goes behind those that wait. */
export const byToken = (a: Message, b: Message): number => a.token - b.token || bySequence(a, b);

/** All ready messages in one sorted set. */
export class SortedOrdering implements Ordering {
  private readonly messages: SortedSet<Message>;

  constructor(private readonly compare: (a: Message, b: Message) => number) {
    this.messages = sortedSet(compare);
  }

  add(message: Message): void {
    if (message.state === "ready") this.messages.set(message, undefined);
  }

  remove(message: Message): void {
    if (message.state === "ready") this.messages.delete(message);
  }

  ready(): Iterable<Message> {
    return this.messages.keys();
  }

  inOrder(hidden: Message[]): Message[] {
    const ready = this.messages.keysArray();
    return hidden.length === 0 ? ready : ready.concat(hidden).sort(this.compare);
  }
}

/** Then by id, as a number: one that was given out earlier may arrive later. */
export const byPriority = (a: Message, b: Message): number =>
  a.priority - b.priority || a.id.length - b.id.length || compareText(a.id, b.id);

export class PriorityOrdering extends SortedOrdering {
  urgent = 0;

  constructor(private readonly urgentBelow = 0) {
    super(byPriority);
  }

  override add(message: Message): void {
    super.add(message);
    if (this.isUrgent(message)) this.urgent++;
  }

  override remove(message: Message): void {
    super.remove(message);
    if (this.isUrgent(message)) this.urgent--;
  }

  private isUrgent({ state, priority }: Message): boolean {
    return state === "ready" && priority < this.urgentBelow;
  }
}

interface Group {
  messages: SortedSet<Message>;
  /** Groups are served in order of rank, and then of their first message. */
  rank: number;
  firstSequence: number;
}

const byRank = (a: Group, b: Group): number => a.rank - b.rank || a.firstSequence - b.firstSequence;

/**
 * A group gives its messages in order of arrival, up to the first that is hidden.
 * Once served, it goes behind the groups that wait.
 */
export class GroupOrdering implements Ordering {
  /** The serial at which each group was last served. */
  readonly servedAt = new LargeMap<string, number>();
  private readonly groups = new LargeMap<string, Group>();
  /** The groups whose first message is ready. */
  private readonly readyGroups = sortedSet(byRank);

  has(name: string): boolean {
    return this.groups.get(name) !== undefined;
  }

  add(message: Message): void {
    if (isDeliverable(message)) this.change(message.group!, (messages) => messages.set(message, undefined));
  }

  remove(message: Message): void {
    if (isDeliverable(message)) this.change(message.group!, (messages) => messages.delete(message));
  }

  serve(name: string, serial: number): void {
    this.change(name, () => this.servedAt.set(name, serial));
  }

  /** As many as possible from one group, then from the next. */
  *ready(): Generator<Message> {
    for (const group of this.readyGroups.keys()) {
      for (const message of group.messages.keys()) {
        if (message.state !== "ready") break;
        yield message;
      }
    }
  }

  inOrder(): Message[] {
    return [...this.groups.values()].sort(byRank).flatMap(({ messages }) => messages.keysArray());
  }

  private change(name: string, apply: (messages: SortedSet<Message>) => void): void {
    const group = this.groups.get(name) ?? { messages: sortedSet(bySequence), rank: 0, firstSequence: 0 };
    this.readyGroups.delete(group);
    apply(group.messages);
    const first = group.messages.minKey();
    if (!first) return this.groups.delete(name);
    group.firstSequence = first.sequence;
    group.rank = Math.max(first.sequence, this.servedAt.get(name) ?? 0);
    this.groups.set(name, group);
    if (first.state === "ready") this.readyGroups.set(group, undefined);
  }
}

function isDeliverable(message: Message): boolean {
  return message.state === "ready" || isHidden(message);
}
