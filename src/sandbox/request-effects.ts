import type { Queue } from "../engine/queue";

const MAX_MESSAGE_IDS = 100;

/** What one request read and changed. Every request has one, so it allocates late. */
export class RequestEffects {
  messageIds: string[] = [];
  queuesRead: Set<Queue> | undefined;
  /** The positions of the entries of a batch that a fault made fail. */
  failedEntries: Set<number> | undefined;
  /** Sends that were dropped, each with the id of the message that it was taken for a repeat of. */
  duplicates: { queue: Queue; id: string; text: string }[] | undefined;

  noteChanged(messageId: string): void {
    const { messageIds } = this;
    // A push would make room for seventeen, and the request log keeps this list.
    if (messageIds.length === 0) this.messageIds = [messageId];
    else if (messageIds.length < MAX_MESSAGE_IDS && !messageIds.includes(messageId))
      messageIds.push(messageId);
  }

  noteDuplicate(queue: Queue, id: string, text: string): void {
    (this.duplicates ??= []).push({ queue, id, text });
  }
}
