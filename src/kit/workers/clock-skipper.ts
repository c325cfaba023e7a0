import type { Queue } from "../../engine/queue";
import type { Kit } from "../kit";
import { LEFT_ALONE_MS } from "./consumer-activity";
import { IdleDetector, LOOK_EVERY_MS } from "./idle-detector";
import { realNow, sleep } from "../../util/real-time";
import { SECOND } from "../../util/units";

/** How long a client that polls on may be silent about a message before its lease is skipped, until its pace is known. */
export const CAREFUL_CALM_MS = 400;
/** The same for one that has stopped polling with a message in hand, and so is most likely at work on it. */
const SILENT_HOLDER_MS = 5 * SECOND;
/** What a skip leaves of any message's life, since real time runs on after it. */
const LIFE_LEFT_MS = 5 * SECOND;

/** Moves a realm's clock to the end of a lease or a delay, whenever its workers have nothing else to wait for. */
export class ClockSkipper {
  skips = 0;
  /** The longest that a worker was silent before it did something of its own accord. */
  longestPauseMs = 0;
  private isStopped = false;
  private readonly running: Promise<void>;

  /** `calmMs` is how long a worker that polls on may be silent about a message that it holds. */
  constructor(
    private readonly kit: Kit,
    private readonly calmMs: number,
  ) {
    this.running = this.run();
  }

  stop(): Promise<void> {
    this.isStopped = true;
    return this.running;
  }

  private async run(): Promise<void> {
    const {
      consumers,
      sandbox: { engine, closing },
    } = this.kit;
    const calm = new IdleDetector(consumers);
    let pauseMs = 0;
    while (!this.isStopped && !closing.isLatched && !engine.failure) {
      const isSettled = calm.look();
      const time = this.nextAppearance();
      if (calm.lastedMs === 0) this.longestPauseMs = Math.max(this.longestPauseMs, pauseMs);
      pauseMs = isSettled && time < Infinity ? calm.lastedMs : 0;
      const isHeld = [...consumers.byQueue].some(
        ([queue, { emptyAt }]) => !emptyAt && queue.counts().leased > 0,
      );
      if (
        pauseMs >= this.calmMs &&
        (!isHeld || calm.lastedMs >= SILENT_HOLDER_MS) &&
        realNow() - consumers.steppedAt > LEFT_ALONE_MS
      ) {
        this.skips++;
        pauseMs = 0;
        await engine.clock.advance(Math.max(0, time - engine.clock.now()));
      }
      await sleep(LOOK_EVERY_MS);
    }
  }

  /** Infinity if a message would expire first: its reader may be a test that has yet to look. */
  private nextAppearance(): number {
    const queues = [...this.kit.consumers.byQueue.keys()];
    const time = queues.reduce(
      (next, { contents }) => Math.min(next, contents.index.nextToAppear()?.visibleAt ?? Infinity),
      Infinity,
    );
    const expiresFirst = ({ contents }: Queue): boolean => {
      const message = contents.index.nextToExpire();
      return message !== undefined && contents.expiryOf(message) <= time + LIFE_LEFT_MS;
    };
    return time === Infinity || this.kit.sandbox.engine.allQueues().some(expiresFirst) ? Infinity : time;
  }
}
