import type { Alarm, Clock } from "./clock";
import type { Waiters } from "./waiters";

/** A time during which a queue delivers nothing. Its waiters are signalled when it ends. */
export class Pause {
  private until: number | undefined;
  private alarm: Alarm | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly waiters: Waiters,
  ) {}

  get isOn(): boolean {
    return this.until !== undefined && this.until > this.clock.now();
  }

  /** Undefined ends it. */
  lastUntil(time: number | undefined): void {
    this.until = time;
    this.clock.cancel(this.alarm);
    this.alarm = this.isOn ? this.clock.setAlarm(time!, () => this.waiters.signal(), "resumed") : undefined;
    this.waiters.signal();
  }
}
