import type { Cause } from "../engine/events";
import type { Queue } from "../engine/queue";
import type { Struck } from "./faults";
import type { Outcome, Passage } from "./passage";
import { type FailedAttempt, failedAttemptsOf } from "./refusals";
import { readMentions } from "./subject";

const MAX_MESSAGE_IDS = 100;

/** What one request read, changed and failed to change. Every request has one, so it allocates late. */
export class Footprint {
  private messageIds: string[] = [];
  private dropped: FailedAttempt[] | undefined;
  private queuesRead: Queue[] | undefined;
  private knownCause: Cause | undefined;

  constructor(private readonly passage: Pick<Passage, "realm" | "subject" | "wire" | "hasWaited">) {}

  get cause(): Cause {
    const { wire, subject } = this.passage;
    return (this.knownCause ??= {
      // A call of the control API has no protocol, and is no worker's doing.
      client: subject.protocol && wire.client,
      operation: subject.operation,
      request: undefined,
      fault: undefined,
    });
  }

  noteChanged(messageId: string): void {
    const { messageIds } = this;
    // A push would make room for seventeen, and the request log keeps this list.
    if (messageIds.length === 0) this.messageIds = [messageId];
    else if (messageIds.length < MAX_MESSAGE_IDS && !messageIds.includes(messageId))
      messageIds.push(messageId);
  }

  noteDropped(queue: Queue, id: string, text: string): void {
    const reason = "A later message was dropped as a duplicate of this one.";
    const refusal = { attempt: "send", outcome: "OK", reason } as const;
    (this.dropped ??= []).push({ queue, mention: { id, text }, refusal });
  }

  noteRead(queue: Queue, found: number): void {
    this.passage.realm.readers.noteRead(queue, found);
    if (!this.queuesRead) this.queuesRead = [queue];
    else if (!this.queuesRead.includes(queue)) this.queuesRead.push(queue);
  }

  /** Tells the request log, the history and the readers' record, once the request has its answer. */
  file(result: Outcome, isAdmitted: boolean, struck: Struck | undefined): void {
    const { cause } = this;
    const { realm, subject, wire } = this.passage;
    if (isAdmitted && !realm.engine.failure) {
      this.filePolls();
      this.fileRefusals(failedAttemptsOf(subject, this.messageIds, result));
      if (this.dropped) this.fileRefusals(this.dropped);
    }
    const { messageIds } = this;
    if (messageIds.length > 0 || subject.mentions?.attempt === "send") realm.readers.work++;
    cause.fault = struck && { id: struck.id, effect: struck.effect };
    cause.request = realm.journal.record(wire.client, subject, result, struck?.id, messageIds);
  }

  private fileRefusals(attempts: FailedAttempt[]): void {
    const { engine, history } = this.passage.realm;
    for (const { queue, mention, refusal } of attempts) {
      history.noteRefusal(queue, mention, { time: engine.clock.now(), cause: this.cause, refusal });
      this.noteChanged(mention.id);
    }
  }

  private filePolls(): void {
    const { realm, subject, wire, hasWaited } = this.passage;
    // A poll that failed still shows that someone is reading.
    const isUnread = subject.mentions?.attempt === "receive" && !this.queuesRead;
    const unread = isUnread ? readMentions(subject)?.queue : undefined;
    if (unread) this.noteRead(unread, 0);
    if (!this.queuesRead) return;
    const isBilledAndEmpty = !unread && this.messageIds.length === 0;
    for (const queue of this.queuesRead)
      realm.readers.notePoll(queue, wire.socket, isBilledAndEmpty, hasWaited);
  }
}
