/** Replicas in one process may share a connection, so a slower rate could be several that each pause well. */
const RAPID_GAP_MS = 150;
const MIN_RAPID_POLLS = 100;
const MIN_SHARE = 0.95;

interface PollerStats {
  realTime: number;
  messageTime: number;
  polls: number;
  /** Empty polls that came soon after the one before: in all, and in a row. */
  rapid: number;
  streak: number;
}

const newPollerStats = (realTime = 0, messageTime = 0): PollerStats => ({
  realTime,
  messageTime,
  polls: 0,
  rapid: 0,
  streak: 0,
});

/** Tells whether some consumer of a queue polls wastefully. Consumers are told apart by their connections, or as workers. */
export class PollRate {
  emptyPolls = 0;
  readonly rapidWorkers = new Set<string>();
  private polls = 0;
  private isAnyRapid = false;
  private readonly pollers = new WeakMap<object, PollerStats>();
  /** Stands for the clients that open a connection for each poll. */
  private readonly unconnected = newPollerStats();

  get isWasteful(): boolean {
    return this.isAnyRapid && this.emptyPolls >= this.polls * MIN_SHARE;
  }

  /** For a poll that did not wait for a message. */
  note(connection: { name?: string }, isEmpty: boolean, realTime: number, messageTime: number): void {
    const poller = this.pollers.get(connection) ?? this.unconnected;
    if (poller === this.unconnected) this.pollers.set(connection, newPollerStats(realTime, messageTime));
    const gapMs = Math.max(realTime - poller.realTime, messageTime - poller.messageTime);
    const isRapid = isEmpty && gapMs < RAPID_GAP_MS;
    poller.realTime = realTime;
    poller.messageTime = messageTime;
    poller.polls++;
    poller.streak = isRapid ? poller.streak + 1 : 0;
    this.polls++;
    if (isEmpty) this.emptyPolls++;
    if (isRapid) poller.rapid++;
    // One slow poll ends a streak, and a long slow period lowers the share, so either measure is enough.
    const count = poller.rapid >= poller.polls * MIN_SHARE ? poller.rapid : poller.streak;
    if (count < MIN_RAPID_POLLS) return;
    this.isAnyRapid = true;
    if (connection.name) this.rapidWorkers.add(connection.name);
  }
}
