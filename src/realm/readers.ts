import type { Clock } from "../engine/clock";
import type { Queue } from "../engine/queue";
import { realNow } from "../support/real-time";

/** Polls that follow each other faster than this are hasty. */
export const HASTY_GAP_MS = 900;

/** How one queue is being read. Times are real. */
export interface Reading {
  readAt: number;
  /** Between its last two polls. */
  gapMs: number;
  /** Its revision when a poll last found nothing, unless one has found something since. */
  emptyAt: string | undefined;
  /** These count the polls that did not wait, and the real or message time that they span, whichever is more. */
  polls: number;
  emptyPolls: number;
  spanMs: number;
  messageTime: number;
  /** Hasty empty polls in a row: now, and at most. */
  streak: number;
  longestStreak: number;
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
  notePoll(queue: Queue, isEmpty: boolean, hasWaited: boolean): void {
    const reading = this.byQueue.get(queue);
    if (!reading) return;
    const now = realNow();
    const messageTime = this.clock.now();
    reading.gapMs = hasWaited ? 0 : now - reading.readAt;
    const sinceMs = Math.max(reading.gapMs, messageTime - reading.messageTime);
    reading.streak = isEmpty && !hasWaited && sinceMs < HASTY_GAP_MS ? reading.streak + 1 : 0;
    reading.longestStreak = Math.max(reading.longestStreak, reading.streak);
    reading.readAt = now;
    reading.messageTime = messageTime;
    if (hasWaited) return;
    reading.spanMs += sinceMs;
    reading.polls++;
    if (isEmpty) reading.emptyPolls++;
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
      const times = { readAt: realNow(), gapMs: 0, spanMs: 0, messageTime: this.clock.now() };
      reading = { ...times, emptyAt: undefined, polls: 0, emptyPolls: 0, streak: 0, longestStreak: 0 };
      this.byQueue.set(queue, reading);
    }
    return reading;
  }
}
