import type { Clock } from "../engine/clock";
import type { Queue } from "../engine/queue";
import { realNow } from "../support/real-time";
import { PollRate } from "./poll-rate";

/** How one queue is being read. Times are real. */
export interface Reading {
  readAt: number;
  /** Between its last two polls. */
  gapMs: number;
  /** Its revision when a poll last found nothing, unless one has found something since. */
  emptyAt: string | undefined;
  polls: PollRate;
}

/** Who is at work in a realm, for whoever must not move the clock before they are done. */
export class Readers {
  readonly byQueue = new Map<Queue, Reading>();
  /** Requests that have been admitted and not answered, and those of them that are waiting for a message. */
  underWay = 0;
  waiting = 0;
  requests = 0;
  /** The requests that sent, were given or named a message. */
  work = 0;
  /** When someone last moved the clock at the workers' pace. */
  steppedAt = 0;

  constructor(private readonly clock: Clock) {}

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
    if (!hasWaited) reading.polls.note(connection, isEmpty, now, this.clock.now());
  }

  /** For a request that was counted as work, and has left nobody at work. */
  noteWorkUndone(): void {
    this.work--;
  }

  /** After an outage, a poll that failed says nothing of the next. */
  expectNewReads(): void {
    for (const reading of this.byQueue.values()) reading.emptyAt &&= "outdated";
  }

  private readingOf(queue: Queue): Reading {
    let reading = this.byQueue.get(queue);
    if (!reading) {
      reading = { readAt: realNow(), gapMs: 0, emptyAt: undefined, polls: new PollRate() };
      this.byQueue.set(queue, reading);
    }
    return reading;
  }
}
