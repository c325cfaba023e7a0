// Timers for a process whose node:timers was faked before this package was loaded. The class of Node's
// `scheduler` is the one way to real time that fakes leave alone. It is slower than a plain timer.
import { builtin, nodeGlobal } from "./node";

interface Scheduler {
  wait(delayMs: number, options: { signal: AbortSignal; ref: boolean }): Promise<void>;
  yield(): Promise<void>;
}

function realScheduler(): Scheduler {
  const { scheduler } = builtin("node:timers/promises");
  // node:test puts its fakes on the instance.
  const methods = Object.getPrototypeOf(scheduler) as Scheduler;
  return { wait: methods.wait.bind(scheduler), yield: methods.yield.bind(scheduler) };
}

export function scheduleImmediate<Args extends unknown[]>(
  callback: (...args: Args) => void,
  ...args: Args
): void {
  void realScheduler()
    .yield()
    .then(() => callback(...args));
}

/** As much of Node's `Timeout` as the emulator uses. `refresh` starts it. */
export class ScheduledTimer {
  private waiting: AbortController | undefined;
  private keepsAlive = true;
  private isClosed = false;

  constructor(
    private readonly callback: () => void,
    private readonly delayMs: number,
  ) {}

  refresh(): this {
    if (this.isClosed) return this;
    this.waiting?.abort();
    const { signal } = (this.waiting = new nodeGlobal.AbortController());
    realScheduler()
      .wait(this.delayMs, { signal, ref: this.keepsAlive })
      .then(
        () => signal.aborted || this.callback(),
        () => {},
      );
    return this;
  }

  /** The wait starts again, so it is for a timer that has just been made. */
  unref(): this {
    this.keepsAlive = false;
    return this.refresh();
  }

  close(): this {
    this.isClosed = true;
    this.waiting?.abort();
    return this;
  }
}
