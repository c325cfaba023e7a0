import type { Outcome } from "./passage";
import type { Subject } from "./subject";
import { detach, shorten } from "../support/log";
import { realNow } from "../support/real-time";
import type { RequestInfo, Transactions } from "../shapes/requests";

const MAX_ENTRIES = 1000;

type Entry = Omit<RequestInfo, "time"> & { time: number };

/** The latest `MAX_ENTRIES`. */
class Ring {
  private readonly entries: Entry[] = [];
  private added = 0;

  add(entry: Entry): void {
    this.entries[this.added++ % MAX_ENTRIES] = entry;
  }

  /** Oldest first. */
  after(id: number): RequestInfo[] {
    return this.entries
      .filter((entry) => entry.id > id)
      .sort((a, b) => a.id - b.id)
      .map((entry) => ({ ...entry, time: new Date(entry.time).toISOString() }));
  }
}

/** The latest requests, and counts of all of them. */
export class Journal {
  /** When the realm last had a request of either kind, for finding forgotten sandboxes. */
  lastUsedAt = realNow();
  requests = new Ring();
  /** Apart, so that no number of successes can push one out. */
  refusals = new Ring();
  private lastId = 0;
  private counts = new Map<string, { count: number; refused: number; polls: number; emptyPolls: number }>();

  /** Returns its id. */
  record(
    client: string,
    subject: Subject,
    result: Outcome,
    fault: string | undefined,
    messageIds: string[],
  ): number {
    const { status, outcome, reason, messages, transactions = 0 } = result;
    const operation = subject.operation || "Unknown";
    const entry = {
      id: ++this.lastId,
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
      messageIds: messageIds.length > 0 ? messageIds : undefined,
      fault,
    };
    this.requests.add(entry);
    if (outcome !== "OK") this.refusals.add(entry);

    const name = `${subject.protocol}:${operation}`;
    let counts = this.counts.get(name);
    if (!counts) this.counts.set(name, (counts = { count: 0, refused: 0, polls: 0, emptyPolls: 0 }));
    counts.count += transactions;
    if (outcome !== "OK") counts.refused++;
    if (messages !== undefined) counts.polls++;
    if (messages === 0) counts.emptyPolls++;
    return entry.id;
  }

  /** Operations are named PROTOCOL:OPERATION, but for those of `plainProtocol`. */
  transactions(plainProtocol: string): Transactions {
    const all = [...this.counts.values()];
    const sum = (field: keyof (typeof all)[number]): number =>
      all.reduce((total, counts) => total + counts[field], 0);
    const operations = [...this.counts].map(
      ([name, { count, refused, emptyPolls }]) =>
        [name.replace(`${plainProtocol}:`, ""), { count, refused, emptyPolls }] as const,
    );
    return {
      total: sum("count"),
      emptyPolls: sum("emptyPolls"),
      emptyPollShare: sum("emptyPolls") / (sum("polls") || 1),
      operations: Object.fromEntries(operations),
    };
  }

  clear(): void {
    this.requests = new Ring();
    this.refusals = new Ring();
    this.counts.clear();
  }
}
