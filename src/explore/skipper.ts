import { Calm, LOOK_EVERY_MS } from "../realm/calm";
import type { Realm } from "../realm/realm";
import { realNow, sleep } from "../support/real-time";

/** How long a scenario that runs the clock itself is left to it after each of its steps. */
const LEFT_ALONE_MS = 200;

/** Moves a realm's clock to the end of a lease or a delay, whenever its workers have nothing else to wait for. */
export class Skipper {
  skips = 0;
  /** The longest that a worker was silent before it did something of its own accord. */
  longestPauseMs = 0;
  private isStopped = false;
  private readonly running: Promise<void>;

  /** `calmMs` is how long a worker that polls on may be silent about a message that it holds. */
  constructor(
    private readonly realm: Realm,
    private readonly calmMs: number,
  ) {
    this.running = this.run();
  }

  stop(): Promise<void> {
    this.isStopped = true;
    return this.running;
  }

  private async run(): Promise<void> {
    const { engine, readers, closing } = this.realm;
    const calm = new Calm(readers);
    let pauseMs = 0;
    while (!this.isStopped && !closing.isHeld) {
      const isSettled = calm.look();
      const time = this.nextAppearance();
      if (calm.lastedMs === 0) this.longestPauseMs = Math.max(this.longestPauseMs, pauseMs);
      pauseMs = isSettled && time < Infinity ? calm.lastedMs : 0;
      if (pauseMs >= this.calmMs && realNow() - readers.steppedAt > LEFT_ALONE_MS) {
        this.skips++;
        pauseMs = 0;
        await engine.clock.advance(Math.max(0, time - engine.clock.now()));
      }
      await sleep(LOOK_EVERY_MS);
    }
  }

  /** Not the next event, which may be an expiry that no worker would have let happen. */
  private nextAppearance(): number {
    const queues = [...this.realm.readers.byQueue.keys()];
    return queues.reduce(
      (next, { contents }) => Math.min(next, contents.index.nextToAppear()?.visibleAt ?? Infinity),
      Infinity,
    );
  }
}
