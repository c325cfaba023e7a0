import type { Queue } from "../../engine/queue";
import { realNow } from "../../util/real-time";
import { SECOND } from "../../util/units";
import type { ConsumerActivity, QueueReadState } from "./consumer-activity";

export const LOOK_EVERY_MS = 2;
/** A longer gap between two looks means that this process was busy, and so perhaps was a worker in it. */
const MAX_COUNTED_GAP_MS = 10;
const READER_SILENCE_MS = 1.5 * SECOND;
const MAX_LEARNED_PATIENCE_MS = 5 * SECOND;

/** Tells, from requests alone, whether the workers have done all that they will do until time moves. */
export class IdleDetector {
  /** For how long there has been nothing but empty polls. */
  lastedMs = 0;
  private work = -1;
  private lookedAt = realNow();

  /** A reader that has not polled for `patienceMs`, or for twice its usual gap if that is more, has gone. */
  constructor(
    private readonly consumers: ConsumerActivity,
    private readonly patienceMs = READER_SILENCE_MS,
  ) {}

  /** The queues that someone is reading. */
  readQueues(): Queue[] {
    return [...this.consumers.byQueue].filter((pair) => this.isRead(...pair)).map(([queue]) => queue);
  }

  /** Whether no request is under way, and each reader has found that there is nothing more for it. */
  look(): boolean {
    const { work, isBusy, byQueue } = this.consumers;
    const now = realNow();
    this.lastedMs =
      work === this.work ? this.lastedMs + Math.min(now - this.lookedAt, MAX_COUNTED_GAP_MS) : 0;
    this.work = work;
    this.lookedAt = now;
    return !isBusy && !this.readQueues().some((queue) => isReaderDue(queue, byQueue.get(queue)!));
  }

  private isRead(queue: Queue, { readAt, gapMs }: QueueReadState): boolean {
    const patienceMs = Math.max(this.patienceMs, Math.min(2 * gapMs, MAX_LEARNED_PATIENCE_MS));
    return queue.waiters.size > 0 || realNow() - readAt < patienceMs;
  }
}

/** One that was given messages is still at work on them until it polls again. */
function isReaderDue(queue: Queue, { emptyAt }: QueueReadState): boolean {
  const { ready, leased } = queue.counts();
  return emptyAt === undefined ? ready + leased > 0 : ready > 0 && emptyAt !== queue.revision;
}
