import type { Queue } from "../../engine/queue";
import type { Kit } from "../kit";
import { IdleDetector, LOOK_EVERY_MS } from "./idle-detector";
import { realNow, sleep } from "../../util/real-time";
import { SECOND } from "../../util/units";

/** How long a scenario that runs the clock itself is left to it after each of its steps. */
const LEFT_ALONE_MS = 200;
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
    while (!this.isStopped && !closing.isLatched) {
      const isSettled = calm.look();
      const time = this.nextAppearance();
      if (calm.lastedMs === 0) this.longestPauseMs = Math.max(this.longestPauseMs, pauseMs);
      pauseMs = isSettled && time < Infinity ? calm.lastedMs : 0;
      if (pauseMs >= this.calmMs && realNow() - consumers.steppedAt > LEFT_ALONE_MS) {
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
