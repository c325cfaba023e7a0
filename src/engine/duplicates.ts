import type { Message } from "./message";

/** Remembers which messages are to be delivered one time more than they should be, as a real service may do. */
export class Duplicates {
  private readonly states = new WeakMap<Message, { isOwed: boolean; isAcknowledged: boolean }>();

  /** Whether it has never been duplicated. A message is duplicated only once. */
  isFresh(message: Message): boolean {
    return !this.states.has(message);
  }

  owe(message: Message): void {
    this.states.set(message, { isOwed: true, isAcknowledged: false });
  }

  /** Whether its extra delivery is still to come. Until then it can be neither deleted by a consumer nor dead-lettered. */
  isOwed(message: Message): boolean {
    return this.states.get(message)?.isOwed ?? false;
  }

  noteDelivered(message: Message): void {
    const state = this.states.get(message);
    if (state) state.isOwed = false;
  }

  noteAcknowledged(message: Message): void {
    this.states.get(message)!.isAcknowledged = true;
  }

  /** It was acknowledged and has been delivered again since, so it goes when that lease ends. */
  isSpent(message: Message): boolean {
    const state = this.states.get(message);
    return state !== undefined && state.isAcknowledged && !state.isOwed;
  }
}
