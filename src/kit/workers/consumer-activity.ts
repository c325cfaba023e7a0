import type { Queue } from "../../engine/queue";
import type { Sandbox } from "../../sandbox/sandbox";
import { realNow } from "../../util/real-time";
import { PollRate } from "../history/poll-rate";

/** How long a test that runs the clock itself is left to it after each of its steps. */
export const LEFT_ALONE_MS = 200;

/** How one queue is being read. Times are real. */
export interface QueueReadState {
  readAt: number;
  /** Between its last two polls. */
  gapMs: number;
  /** Its revision when a poll last found nothing, unless one has found something since. */
  emptyAt: string | undefined;
  polls: PollRate;
}

/** Who is at work in a realm, for whoever must not move the clock before they are done. */
export class ConsumerActivity {
  readonly byQueue = new Map<Queue, QueueReadState>();
  /** Requests that have been admitted and not answered. */
  underWay = 0;
  /** The requests that sent, were given or named a message. */
  work = 0;
  /** When someone last moved the clock at the workers' pace. */
  steppedAt = 0;

  constructor(private readonly sandbox: Sandbox) {
    sandbox.engine.events.listen(({ type, queue }) => type === "queue-deleted" && this.byQueue.delete(queue));
  }

  /** Whether any request is under way, besides the long polls that are waiting. */
  get isBusy(): boolean {
    return this.underWay !== this.sandbox.longPolls;
  }

  noteRead(queue: Queue, found: number): void {
    const reading = this.readingOf(queue);
    reading.emptyAt = found === 0 ? queue.revision : undefined;
  }

  /** At its end. */
  notePoll(queue: Queue, connection: object, isEmpty: boolean, hasWaited: boolean): void {
    const reading = this.byQueue.get(queue);
    if (!reading) return;
    const now = realNow();
    reading.gapMs = hasWaited ? 0 : now - reading.readAt;
    reading.readAt = now;
    if (!hasWaited) reading.polls.note(connection, isEmpty, now, this.sandbox.engine.clock.now());
  }

  /** After an outage, a poll that failed says nothing of the next. */
  expectNewReads(): void {
    for (const reading of this.byQueue.values()) reading.emptyAt &&= "outdated";
  }

  private readingOf(queue: Queue): QueueReadState {
    let reading = this.byQueue.get(queue);
    if (!reading) {
      reading = { readAt: realNow(), gapMs: 0, emptyAt: undefined, polls: new PollRate() };
      this.byQueue.set(queue, reading);
    }
    return reading;
  }
}
