import BTree from "sorted-btree";
import { clearTimeout, nextLoopTurn, realNow, setTimeout } from "../util/real-time";
import { MINUTE, SECOND } from "../util/units";

export interface ClockState {
  /** The latest time that the clock has told. It never tells an earlier one. */
  time: number;
  /** How far its calendar is ahead of the system's, by a user's wish. */
  offsetMs: number;
  /** How far it is ahead of its own calendar, which has been set back by this much. */
  leadMs: number;
  frozen: boolean;
}

/** A step of a service's own work, such as a move between queues, or the end of a fault rule or a pause. */
export type TimedStep = "task" | "fault-ended" | "resumed";

export interface Alarm {
  readonly time: number;
  readonly order: number;
  readonly ring: () => void | Promise<void>;
  /** A stop is for work whose result depends on when it is done. An advance pauses at its time. */
  readonly stop: TimedStep | undefined;
}

/** A smaller step back of the system clock is waited out. A larger one sets the calendar back. */
const MAX_STALL_MS = SECOND;
/** Timers stand still while a machine sleeps, so the wall clock is consulted at least this often. */
const MAX_TIMER_MS = MINUTE;
/** Alarms let requests in after ringing for this long, in real time. */
const MAX_TURN_MS = 5;

const SYSTEM_TIME: ClockState = { time: 0, offsetMs: 0, leadMs: 0, frozen: false };

/**
 * Message time, and every timer that runs on it. It only runs forwards, so what is left of a lease survives
 * anything that is done to the calendar. A time that is shown to anyone goes through `toCalendar`.
 */
export class Clock {
  /** Hears of an alarm that has thrown. The others still ring. */
  onError: (error: unknown) => void = () => {};
  private state = { ...SYSTEM_TIME };
  private readonly alarms = new BTree<Alarm, undefined>([], (a, b) => a.time - b.time || a.order - b.order);
  private readonly stops = new Set<Alarm>();
  private alarmsSet = 0;
  private isInStep = false;
  /** Grows at a reset, a stop or a return to real time, which ends an advance that is under way. */
  private epoch = 0;
  private timer: NodeJS.Timeout | undefined;
  private ringing: Promise<void> = Promise.resolve();

  constructor(private readonly systemNow: () => number = realNow) {}

  now(): number {
    const { state } = this;
    if (state.frozen || this.isInStep) return state.time;
    const time = this.systemNow() + state.offsetMs + state.leadMs;
    if (time > state.time) state.time = time;
    else if (state.time - time > MAX_STALL_MS) state.leadMs += state.time - time;
    return state.time;
  }

  /** All that `step` does before it returns happens at one instant. */
  atOneInstant<Result>(step: () => Result): Result {
    const { isInStep } = this;
    this.now();
    this.isInStep = true;
    try {
      return step();
    } finally {
      this.isInStep = isInStep;
    }
  }

  /** Milliseconds since 1970. */
  toCalendar(time: number): number {
    return Math.max(0, time - this.state.leadMs);
  }

  snapshot(): ClockState {
    this.now();
    const { time, offsetMs, leadMs, frozen } = this.state;
    return { time, frozen, leadMs, offsetMs: frozen ? time - leadMs - this.systemNow() : offsetMs };
  }

  restore(state: ClockState): void {
    this.state = { ...state };
    this.isInStep = false;
    this.setTimer();
  }

  /** Resolves once every alarm that fell due has rung. It jumps, but only from one stop to the next. */
  async advance(durationMs: number): Promise<void> {
    const { epoch } = this;
    let remainingMs = durationMs;
    do {
      const stepMs = Math.max(0, Math.min(remainingMs, (this.nextStop()?.time ?? Infinity) - this.now()));
      this.state.time += stepMs;
      this.state.offsetMs += stepMs;
      remainingMs -= stepMs;
      await this.ringDue();
    } while (remainingMs > 0 && epoch === this.epoch);
  }

  nextStop(): Alarm | undefined {
    let next: Alarm | undefined;
    for (const stop of this.stops) if (!next || stop.time < next.time) next = stop;
    return next;
  }

  freeze(): void {
    this.restore({ ...this.snapshot(), frozen: true });
  }

  resume(): void {
    this.restore({ ...this.snapshot(), frozen: false });
  }

  /** Its calendar becomes the system's, and it runs on from where it is. */
  toRealTime(): void {
    const { time, offsetMs, leadMs } = this.snapshot();
    this.epoch++;
    this.restore({ time, offsetMs: 0, leadMs: leadMs + offsetMs, frozen: false });
  }

  /** Back to the system's time, which is only safe once no message is left. */
  reset(): void {
    this.cancelAll();
    this.restore(SYSTEM_TIME);
  }

  get hasDueAlarm(): boolean {
    return (this.alarms.minKey()?.time ?? Infinity) <= this.now();
  }

  get hasDueStop(): boolean {
    return (this.nextStop()?.time ?? Infinity) <= this.now();
  }

  setAlarm(time: number, ring: Alarm["ring"], stop?: TimedStep): Alarm {
    const alarm = { time, order: this.alarmsSet++, ring, stop };
    if (stop) this.stops.add(alarm);
    this.alarms.set(alarm, undefined);
    if (this.alarms.minKey() === alarm) this.setTimer();
    return alarm;
  }

  cancel(alarm: Alarm | undefined): void {
    if (alarm) this.stops.delete(alarm);
    if (alarm && this.alarms.delete(alarm) && this.alarms.isEmpty) this.setTimer();
  }

  /** Rings alarms one at a time, in order, letting requests in between. */
  ringDue(): Promise<void> {
    this.ringing = this.ringing.then(async () => {
      for (let turnBeganAt = realNow(); ;) {
        const alarm = this.alarms.minKey();
        if (!alarm || alarm.time > this.now()) break;
        this.alarms.delete(alarm);
        this.stops.delete(alarm);
        try {
          await alarm.ring();
        } catch (error) {
          this.onError(error);
        }
        if (Math.abs(realNow() - turnBeganAt) < MAX_TURN_MS) continue;
        await nextLoopTurn();
        turnBeganAt = realNow();
      }
      this.setTimer();
    });
    return this.ringing;
  }

  async stop(): Promise<void> {
    this.cancelAll();
    await this.ringing;
    this.cancelAll();
  }

  private cancelAll(): void {
    this.epoch++;
    this.alarms.clear();
    this.stops.clear();
    this.setTimer();
  }

  private setTimer(): void {
    clearTimeout(this.timer);
    const next = this.alarms.minKey();
    if (!next) return;
    const waitMs = Math.max(0, next.time - this.now());
    if (this.state.frozen && waitMs > 0) return;
    this.timer = setTimeout(() => void this.ringDue(), Math.min(waitMs, MAX_TIMER_MS)).unref();
  }
}
