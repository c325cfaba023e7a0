/** Replicas in one process may share a connection, so a slower rate could be several that each pause well. */
const HASTY_GAP_MS = 150;
const MIN_HASTY_POLLS = 100;
const MIN_SHARE = 0.95;

interface Poller {
  realTime: number;
  messageTime: number;
  polls: number;
  /** Empty polls that came soon after the one before: in all, and in a row. */
  hasty: number;
  streak: number;
}

const newPoller = (realTime = 0, messageTime = 0): Poller => ({
  realTime,
  messageTime,
  polls: 0,
  hasty: 0,
  streak: 0,
});

/** Tells whether some consumer of a queue polls wastefully. Consumers are told apart by their connections. */
export class PollRate {
  emptyPolls = 0;
  private polls = 0;
  private isAnyHasty = false;
  private readonly pollers = new WeakMap<object, Poller>();
  /** Stands for the clients that open a connection for each poll. */
  private readonly unconnected = newPoller();

  get isWasteful(): boolean {
    return this.isAnyHasty && this.emptyPolls >= this.polls * MIN_SHARE;
  }

  /** For a poll that did not wait for a message. */
  note(connection: object, isEmpty: boolean, realTime: number, messageTime: number): void {
    const poller = this.pollers.get(connection) ?? this.unconnected;
    if (poller === this.unconnected) this.pollers.set(connection, newPoller(realTime, messageTime));
    const gapMs = Math.max(realTime - poller.realTime, messageTime - poller.messageTime);
    const isHasty = isEmpty && gapMs < HASTY_GAP_MS;
    poller.realTime = realTime;
    poller.messageTime = messageTime;
    poller.polls++;
    poller.streak = isHasty ? poller.streak + 1 : 0;
    this.polls++;
    if (isEmpty) this.emptyPolls++;
    if (isHasty) poller.hasty++;
    // A hiccup breaks a streak, and a long slow spell spoils the share, so either is enough.
    const count = poller.hasty >= poller.polls * MIN_SHARE ? poller.hasty : poller.streak;
    this.isAnyHasty ||= count >= MIN_HASTY_POLLS;
  }
}
