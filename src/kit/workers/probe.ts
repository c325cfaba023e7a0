/** A timer that a worker's code has set, and that has not fired or been cleared. */
export interface PendingTimer {
  /** The id of its worker. The scenario's own have none. */
  readonly worker: string | undefined;
  /** On the probe's timeline. */
  readonly dueAt: number;
  /** Grows with each timer that is set. */
  readonly serial: number;
  readonly repeats: boolean;
  /** For one that the server keeps: what it was set for. */
  readonly delayMs?: number;
}

/**
 * What can be known of workers that share the server's process, or whose timers it keeps. Without a probe the scheduler judges by requests and
 * steps alone.
 */
export interface WorkerProbe {
  /** The workers' own time, in milliseconds. It moves only from timer to timer. */
  readonly now: number;
  readonly lastSerial: number;
  /** Whether timers fire without a real wait, in step with message time. */
  readonly skipsWaits: boolean;
  /** Whether its timers are the clock's own, so that none fires while that must stand still. */
  readonly isOnClock?: boolean;
  /** Called when something has happened that the server has not seen, such as a new timer. */
  onChange: () => void;
  /** Whether all code has run as far as it can, given that so many requests are waiting in the server. */
  isQuiet(waitingRequests: number): boolean;
  /** Soonest first. */
  timers(): PendingTimer[];
  /** Lets the time pass until then. Returns false, and does nothing, if a timer's real wait is not over. */
  advanceTo(time: number, except: string[]): boolean;
  /** Without waiting for it. */
  fire(timer: PendingTimer): void;
  /** The same for the next timer, and the workers' time moves to it. */
  skipTo(timer: PendingTimer): void;
  /** Whether this worker waits for an answer from another HTTP server. */
  isRequesting(worker: string): boolean;
  /** Whether it has given work to another thread since that real time. */
  hasUsedThread?(worker: string, since: number): boolean;
  /** Whether the process has a connection or a child, such as a database's, whose work we cannot see. */
  hasUnseenWork(): boolean;
}
