import type { Capacity } from "./capacity";
import type { Totals } from "./store";

// Upper estimates of what each thing takes in memory.
const INDEX_ENTRY_BYTES = 400;
const IN_MEMORY_ROWS_BYTES = 1100;
const QUEUE_BYTES = 3000;
export const GROUP_BYTES = 600;
export const MEMO_BYTES = 1000;
/** JSON of many short strings grows about this much when it is parsed. */
const PARSED_JSON_FACTOR = 12;

/** One engine's running totals: the numbers it has given out, what it holds, and what that costs. */
export class Ledger {
  serial = 0;
  readonly totals: Totals = { queues: 0, messages: 0, bodyBytes: 0 };
  private chargedBytes = 0;

  constructor(
    private readonly capacity: Capacity,
    private readonly bodiesInMemory: boolean,
  ) {}

  nextSerial(): number {
    return ++this.serial;
  }

  /** Throws unless this much more would fit. */
  requireRoom({
    messages = 0,
    bodyBytes = 0,
    queues = 0,
    attributeBytes = 0,
  }: Partial<Totals & { attributeBytes: number }>): void {
    this.capacity.require(this.costOfMessages(messages, bodyBytes) + costOfQueues(queues, attributeBytes));
  }

  /** Both numbers are changes, and are negative for a removal. */
  countMessages(count: number, bodyBytes: number): void {
    this.totals.messages += count;
    this.totals.bodyBytes += bodyBytes;
    this.charge(this.costOfMessages(count, bodyBytes));
  }

  countQueues(count: number, attributeBytes: number): void {
    this.totals.queues += count;
    this.charge(costOfQueues(count, attributeBytes));
  }

  /** Memory that is not a message's or a queue's own. */
  charge(bytes: number): void {
    this.chargedBytes += bytes;
    this.capacity.add(bytes);
  }

  releaseAll(): void {
    Object.assign(this.totals, { queues: 0, messages: 0, bodyBytes: 0 });
    this.charge(-this.chargedBytes);
  }

  private costOfMessages(count: number, bodyBytes: number): number {
    return count * INDEX_ENTRY_BYTES + (this.bodiesInMemory ? count * IN_MEMORY_ROWS_BYTES + bodyBytes : 0);
  }
}

function costOfQueues(count: number, attributeBytes: number): number {
  return count * QUEUE_BYTES + attributeBytes * PARSED_JSON_FACTOR;
}
