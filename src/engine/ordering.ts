import type { Message } from "./message";
import { type SortedSet, sortedSet, take } from "./sorted";

/** Decides which ready messages go next. It is told of every message, and again whenever one's state changes. */
export interface Ordering {
  add(message: Message): void;
  remove(message: Message): void;
  next(count: number): Message[];
}

export const bySequence = (a: Message, b: Message): number => a.sequence - b.sequence;
export const byVisibility = (a: Message, b: Message): number => a.visibleAt - b.visibleAt || bySequence(a, b);

/** In the order in which they became ready. */
export class VisibilityOrdering implements Ordering {
  private readonly ready = sortedSet(byVisibility);

  add(message: Message): void {
    if (message.state === "ready") this.ready.set(message, undefined);
  }

  remove(message: Message): void {
    if (message.state === "ready") this.ready.delete(message);
  }

  next(count: number): Message[] {
    return take(this.ready.keys(), count);
  }
}

interface Group {
  messages: SortedSet<Message>;
  leased: number;
  /** Its first message, while that is in `heads`. */
  head: Message | undefined;
}

/** Strictly in order of arrival within a group, and nothing from a group while any of it is leased. */
export class GroupOrdering implements Ordering {
  private readonly groups = new Map<string | undefined, Group>();
  /** The first message of each group that may deliver. */
  private readonly heads = sortedSet(bySequence);

  add(message: Message): void {
    let group = this.groups.get(message.group);
    if (!group)
      this.groups.set(
        message.group,
        (group = { messages: sortedSet(bySequence), leased: 0, head: undefined }),
      );
    group.messages.set(message, undefined);
    if (message.state === "leased") group.leased++;
    this.updateHead(group);
  }

  remove(message: Message): void {
    const group = this.groups.get(message.group)!;
    group.messages.delete(message);
    if (message.state === "leased") group.leased--;
    this.updateHead(group);
    if (group.messages.isEmpty) this.groups.delete(message.group);
  }

  /** As many as possible from one group, then from the next. */
  next(count: number): Message[] {
    const chosen: Message[] = [];
    for (const head of this.heads.keys()) {
      for (const message of this.groups.get(head.group)!.messages.keys()) {
        if (message.state !== "ready") break;
        if (chosen.push(message) === count) return chosen;
      }
    }
    return chosen;
  }

  private updateHead(group: Group): void {
    const first = group.messages.minKey();
    const head = group.leased === 0 && first?.state === "ready" ? first : undefined;
    if (head === group.head) return;
    if (group.head) this.heads.delete(group.head);
    if (head) this.heads.set(head, undefined);
    group.head = head;
  }
}
