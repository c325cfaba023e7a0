// A queue that is too simple to be wrong. Its messages are in order of arrival.
export class ModelQueue {
  messages = [];
  memos = new Map();
  /** When each group was last served, counted as arrivals are. */
  servedAt = new Map();

  constructor(readonly policy) {}

  live(now) {
    const isRetained = (message) => message.insertedAt + (this.policy.retentionMs ?? Infinity) > now;
    // The duplicate of a message that was acknowledged lasts only as long as its lease.
    const isSpent = (message) => message.isAcknowledged && !message.isOwed && message.visibleAt <= now;
    this.messages = this.messages.filter(
      (message) => message.expiresAt > now && isRetained(message) && !isSpent(message),
    );
    return this.messages;
  }

  /** In the order of delivery. */
  ready(now) {
    const isReady = (message) => message.visibleAt <= now;
    const { ordering } = this.policy;
    if (ordering !== "group") {
      const key = ordering === "turn" ? "tokenAt" : "visibleAt";
      return this.live(now)
        .filter(isReady)
        .sort((a, b) => a[key] - b[key]);
    }
    const turnOf = ([first]) => Math.max(first.arrivedAt, this.servedAt.get(first.group) ?? 0);
    return [...new Set(this.live(now).map(({ group }) => group))]
      .map((group) => this.messages.filter((message) => message.group === group))
      .sort((a, b) => turnOf(a) - turnOf(b))
      .flatMap((members) => members.filter((_, index) => members.slice(0, index + 1).every(isReady)));
  }

  counts(now) {
    const counts = { ready: 0, delayed: 0, leased: 0 };
    for (const message of this.live(now)) counts[message.visibleAt <= now ? "ready" : message.hiddenAs]++;
    return counts;
  }

  remove(message) {
    this.messages.splice(this.messages.indexOf(message), 1);
  }
}
