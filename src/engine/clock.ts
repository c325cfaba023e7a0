import BTree from "sorted-btree";
import { clearTimeout, nextLoopTurn, realNow, setTimeout } from "../util/real-time";
import { MINUTE, SECOND } from "../util/units";

export interface ClockState {
  /** The latest time that the clock has returned. It never returns an earlier one. */
  time: number;
  /** How far a user has moved its calendar ahead of the system's. */
  offsetMs: number;
  /** How far `time` is ahead of its calendar. This grows when the calendar is set back. */
  leadMs: number;
  frozen: boolean;
}

/** A step of a service's own work, such as a move between queues, the end of a fault rule or a pause, or a client's timer. */
export type TimedStep = "task" | "fault-ended" | "resumed" | "timer";

export interface Alarm {
  readonly time: number;
  readonly order: number;
  readonly ring: () => void | Promise<void>;
  /** Set for work whose result depends on when it is done. An advance pauses at its time. */
  readonly timedStep: TimedStep | undefined;
}

/** A smaller step back of the system clock is waited out. A larger one sets the calendar back. */
const MAX_STALL_MS = SECOND;
/** Timers stand still while a machine sleeps, so the wall clock is consulted at least this often. */
const MAX_TIMER_MS = MINUTE;
/** Alarms let requests in after ringing for this long, in real time. */
const MAX_RINGING_MS = 5;

const SYSTEM_TIME: ClockState = { time: 0, offsetMs: 0, leadMs: 0, frozen: false };

/**
 * Message time, and every timer that runs on it. It only runs forwards, so what is left of a lease survives
 * anything that is done to the calendar. A time that is shown to anyone goes through `toCalendar`.
 */
export class Clock {
  /** Called when an alarm throws. The others still ring. */
  onError: (error: unknown) => void = () => {};
  /** How many timed steps of each kind have fallen due. */
  readonly stepsTaken: Partial<Record<TimedStep, number>> = {};
  private state = { ...SYSTEM_TIME };
  private readonly alarms = new BTree<Alarm, undefined>([], (a, b) => a.time - b.time || a.order - b.order);
  private readonly timedSteps = new Set<Alarm>();
  private readonly pauses = new Set<Promise<void>>();
  private alarmsSet = 0;
  private isAtOneInstant = false;
  /** Grows at a reset, a stop or a return to real time, which ends an advance that is under way. */
  private epoch = 0;
  private timer: NodeJS.Timeout | undefined;
  private ringing: Promise<void> = Promise.resolve();

  constructor(private readonly systemNow: () => number = realNow) {}

  now(): number {
    const { state } = this;
    if (state.frozen || this.isAtOneInstant) return state.time;
    const time = this.systemNow() + state.offsetMs + state.leadMs;
    if (time > state.time) state.time = time;
    else if (state.time - time > MAX_STALL_MS) state.leadMs += state.time - time;
    return state.time;
  }

  /** All that `step` does before it returns happens at one instant. */
  atOneInstant<Result>(step: () => Result): Result {
    const { isAtOneInstant } = this;
    this.now();
    this.isAtOneInstant = true;
    try {
      return step();
    } finally {
      this.isAtOneInstant = isAtOneInstant;
    }
  }

  /** Milliseconds since 1970. */
  toCalendar(time: number): number {
    return Math.max(0, time - this.state.leadMs);
  }

  /** When it changes, so does the calendar date of every time. */
  get leadMs(): number {
    return this.state.leadMs;
  }

  snapshot(): ClockState {
    this.now();
    const { time, offsetMs, leadMs, frozen } = this.state;
    return { time, frozen, leadMs, offsetMs: frozen ? time - leadMs - this.systemNow() : offsetMs };
  }

  restore(state: ClockState): void {
    this.state = { ...state };
    this.isAtOneInstant = false;
    this.setTimer();
  }

  /** Resolves once every alarm that fell due has rung. It jumps, but only from one timed step to the next. */
  async advance(durationMs: number): Promise<void> {
    const { epoch } = this;
    let remainingMs = durationMs;
    if (this.pauses.size > 0) await Promise.all(this.pauses);
    do {
      const stepMs = Math.max(
        0,
        Math.min(remainingMs, (this.nextTimedStep()?.time ?? Infinity) - this.now()),
      );
      this.state.time += stepMs;
      this.state.offsetMs += stepMs;
      remainingMs -= stepMs;
      await this.ringDue();
      while (this.pauses.size > 0) await Promise.all(this.pauses);
    } while (remainingMs > 0 && epoch === this.epoch);
  }

  /** For an alarm whose work is done elsewhere. Requests are served meanwhile, which they are not while one rings. */
  pauseAdvance(until: Promise<void>): void {
    const pause = until.finally(() => this.pauses.delete(pause));
    this.pauses.add(pause);
  }

  nextTimedStep(): Alarm | undefined {
    let next: Alarm | undefined;
    for (const alarm of this.timedSteps) if (!next || alarm.time < next.time) next = alarm;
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

  get hasDueTimedStep(): boolean {
    return (this.nextTimedStep()?.time ?? Infinity) <= this.now();
  }

  setAlarm(time: number, ring: Alarm["ring"], timedStep?: TimedStep): Alarm {
    const alarm = { time, order: this.alarmsSet++, ring, timedStep };
    if (timedStep) this.timedSteps.add(alarm);
    this.alarms.set(alarm, undefined);
    if (this.alarms.minKey() === alarm) this.setTimer();
    return alarm;
  }

  cancel(alarm: Alarm | undefined): void {
    if (alarm) this.timedSteps.delete(alarm);
    if (alarm && this.alarms.delete(alarm) && this.alarms.isEmpty) this.setTimer();
  }

  /** Rings alarms one at a time, in order, letting requests in between. */
  ringDue(): Promise<void> {
    this.ringing = this.ringing.then(async () => {
      for (let beganAt = realNow(); ;) {
        const alarm = this.alarms.minKey();
        if (!alarm || alarm.time > this.now()) break;
        this.alarms.delete(alarm);
        this.timedSteps.delete(alarm);
        if (alarm.timedStep) this.stepsTaken[alarm.timedStep] = (this.stepsTaken[alarm.timedStep] ?? 0) + 1;
        try {
          await alarm.ring();
        } catch (error) {
          this.onError(error);
        }
        if (Math.abs(realNow() - beganAt) < MAX_RINGING_MS) continue;
        await nextLoopTurn();
        beganAt = realNow();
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
    this.timedSteps.clear();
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
