import type { Outcome, Subject } from "../http/realm";
import { detach, shorten } from "../support/log";
import { realNow } from "../support/real-time";
import type { RequestInfo, Transactions } from "./types";

const MAX_ENTRIES = 1000;

type Entry = Omit<RequestInfo, "time"> & { time: number };

/** The latest requests, and counts of all of them. */
export class Journal {
  /** When the realm last had a request of either kind, for finding forgotten sandboxes. */
  lastUsedAt = realNow();
  private entries: Entry[] = [];
  private lastId = 0;
  private counts = new Map<string, { count: number; refused: number; polls: number; emptyPolls: number }>();

  record(
    client: string,
    subject: Subject,
    { status, outcome, reason, messages }: Outcome,
    fault: string | undefined,
  ): void {
    const id = ++this.lastId;
    const operation = subject.operation || "Unknown";
    this.entries[id % MAX_ENTRIES] = {
      id,
      time: (this.lastUsedAt = realNow()),
      client,
      protocol: subject.protocol,
      account: subject.account,
      operation,
      queue: detach(shorten(subject.queue, 100)),
      callId: subject.callId.length > 100 ? "" : subject.callId,
      status,
      outcome,
      reason: reason && detach(shorten(reason, 600)),
      messages,
      fault,
    };

    const name = subject.protocol === "azure" ? operation : `${subject.protocol}:${operation}`;
    let counts = this.counts.get(name);
    if (!counts) this.counts.set(name, (counts = { count: 0, refused: 0, polls: 0, emptyPolls: 0 }));
    counts.count++;
    if (outcome !== "OK") counts.refused++;
    if (messages !== undefined) counts.polls++;
    if (messages === 0) counts.emptyPolls++;
  }

  /** Oldest first. */
  after(id: number): RequestInfo[] {
    const found: RequestInfo[] = [];
    for (let next = Math.max(id, this.lastId - MAX_ENTRIES) + 1; next <= this.lastId; next++) {
      const entry = this.entries[next % MAX_ENTRIES];
      if (entry) found.push({ ...entry, time: new Date(entry.time).toISOString() });
    }
    return found;
  }

  transactions(): Transactions {
    const all = [...this.counts.values()];
    const sum = (field: keyof (typeof all)[number]): number =>
      all.reduce((total, counts) => total + counts[field], 0);
    const operations = [...this.counts].map(
      ([name, { count, refused, emptyPolls }]) => [name, { count, refused, emptyPolls }] as const,
    );
    return {
      total: sum("count"),
      emptyPolls: sum("emptyPolls"),
      emptyPollShare: sum("emptyPolls") / (sum("polls") || 1),
      operations: Object.fromEntries(operations),
    };
  }

  clear(): void {
    this.entries = [];
    this.counts.clear();
  }
}
