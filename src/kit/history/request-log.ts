import type { Cause } from "../../engine/events";
import type { RequestFilter, RequestInfo, Transactions } from "./schemas";
import type { Outcome } from "../../sandbox/outcome";
import type { RequestTarget } from "../../sandbox/request-target";
import { detach, shorten } from "../../util/log";
import { realNow } from "../../util/real-time";

const MAX_ENTRIES = 1000;

type LoggedRequest = Omit<RequestInfo, "time"> & { time: number };

interface OperationCounts {
  count: number;
  refused: number;
  polls: number;
  emptyPolls: number;
}

/** The latest `MAX_ENTRIES`. */
class RequestRing {
  private readonly entries: LoggedRequest[] = [];
  private added = 0;

  /** It overwrites the old entry: new objects would live just long enough for the garbage collector to copy each twice. */
  add(entry: LoggedRequest): void {
    Object.assign((this.entries[this.added++ % MAX_ENTRIES] ??= { ...entry }), entry);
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
export class RequestLog {
  requests = new RequestRing();
  /** Kept separately, so that no number of successes can push one out. */
  refusals = new RequestRing();
  private lastId = 0;
  /** By protocol and operation. */
  private readonly counts = new Map<string, Map<string, OperationCounts>>();

  /** Returns its id. */
  record(
    { client, worker, sdkCall, callId }: Cause,
    target: RequestTarget,
    result: Outcome,
    fault: string | undefined,
    messageIds: string[],
  ): number {
    const { status, outcome, reason, messages, transactions = 0 } = result;
    const operation = target.operation || "Unknown";
    const entry = {
      id: ++this.lastId,
      time: realNow(),
      client,
      worker,
      protocol: target.protocol,
      account: target.account,
      operation,
      queue: detach(shorten(target.queue, 100)),
      callId,
      retryOf: sdkCall?.firstRequest,
      status,
      outcome,
      reason: reason && detach(shorten(reason, 600)),
      messages,
      messageIds: messageIds.length > 0 ? messageIds : undefined,
      fault,
    };
    if (sdkCall) sdkCall.firstRequest ??= entry.id;
    this.requests.add(entry);
    if (outcome !== "OK") this.refusals.add(entry);

    const counts = this.countsOf(target.protocol, operation);
    counts.count += transactions;
    if (outcome !== "OK") counts.refused++;
    if (messages !== undefined) counts.polls++;
    if (messages === 0) counts.emptyPolls++;
    return entry.id;
  }

  list({ queue, operation, refused }: RequestFilter): RequestInfo[] {
    return (refused ? this.refusals : this.requests)
      .after(0)
      .filter((one) => one.queue === (queue ?? one.queue) && one.operation === (operation ?? one.operation));
  }

  /** Operations are named PROTOCOL:OPERATION, but for those of `plainProtocol`. */
  transactions(plainProtocol: string): Transactions {
    const all = [...this.counts].flatMap(([protocol, byOperation]) =>
      [...byOperation].map(([operation, counts]) => ({
        name: protocol === plainProtocol ? operation : `${protocol}:${operation}`,
        ...counts,
      })),
    );
    const sum = (field: keyof OperationCounts): number =>
      all.reduce((total, counts) => total + counts[field], 0);
    const operations = all.map(
      ({ name, count, refused, emptyPolls }) => [name, { count, refused, emptyPolls }] as const,
    );
    return {
      total: sum("count"),
      emptyPolls: sum("emptyPolls"),
      emptyPollShare: sum("emptyPolls") / (sum("polls") || 1),
      operations: Object.fromEntries(operations),
    };
  }

  clear(): void {
    this.requests = new RequestRing();
    this.refusals = new RequestRing();
    this.counts.clear();
  }

  private countsOf(protocol: string, operation: string): OperationCounts {
    let byOperation = this.counts.get(protocol);
    if (!byOperation) this.counts.set(protocol, (byOperation = new Map<string, OperationCounts>()));
    let counts = byOperation.get(operation);
    if (!counts) byOperation.set(operation, (counts = { count: 0, refused: 0, polls: 0, emptyPolls: 0 }));
    return counts;
  }
}
