import type { Message } from "./message";

/** Remembers which messages are to be delivered one time more than they should be, as a real service may do. */
export class Duplicates {
  private readonly marks = new WeakMap<Message, { isOwed: boolean; isAcknowledged: boolean }>();

  /** A message is duplicated only once. */
  isFresh(message: Message): boolean {
    return !this.marks.has(message);
  }

  owe(message: Message): void {
    this.marks.set(message, { isOwed: true, isAcknowledged: false });
  }

  /** While it is, it can be neither deleted by a consumer nor dead-lettered. */
  isOwed(message: Message): boolean {
    return this.marks.get(message)?.isOwed ?? false;
  }

  noteDelivered(message: Message): void {
    const mark = this.marks.get(message);
    if (mark) mark.isOwed = false;
  }

  noteAcknowledged(message: Message): void {
    this.marks.get(message)!.isAcknowledged = true;
  }

  /** It was acknowledged and has been delivered again since, so it goes when that lease ends. */
  isSpent(message: Message): boolean {
    const mark = this.marks.get(message);
    return mark !== undefined && mark.isAcknowledged && !mark.isOwed;
  }
}
