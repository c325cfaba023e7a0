import { type Budget, MemoryReservation } from "./budget";
import type { Memo } from "./memos";
import { type Draft, sizeOf } from "./message";
import type { StoreTotals } from "./store";

// Upper estimates of what each thing takes in memory.
const MESSAGE_BYTES = 400;
const GROUP_BYTES = 600;
const BODY_IN_MEMORY_BYTES = 1100;
const QUEUE_BYTES = 3000;
const MEMO_BYTES = 400;
const UNWRITTEN_MESSAGE_BYTES = 1000;
/** JSON of many short strings grows about this much when it is parsed. */
const PARSED_JSON_FACTOR = 12;
/** For a step that stores a little on the way to deleting more. */
const OVERDRAFT_TO_DRAIN = 0.05;
/** For what is stored already, which such steps may have taken past the limit. */
export const OVERDRAFT_TO_LOAD = 0.25;

/** What one step is about to store. */
export interface PlannedWrites {
  messages?: Draft[];
  /** The attributes of each queue that is created or changed. */
  queues?: unknown[];
}

/** One engine's running totals: the numbers it has given out, what it stores, and the memory that takes. */
export class Usage {
  serial = 0;
  readonly totals: StoreTotals = { queues: 0, messages: 0, bodyBytes: 0 };
  private readonly memory: MemoryReservation;
  private isRoomGranted = false;

  constructor(
    readonly budget: Budget,
    private readonly bodiesInMemory: boolean,
  ) {
    this.memory = new MemoryReservation(budget.stored);
  }

  nextSerial(): number {
    return ++this.serial;
  }

  /** Runs all of `step` or, if its additions do not fit, none. */
  allOrNothing<Result>(additions: PlannedWrites, step: () => Result): Result {
    this.requireRoom(this.costOf(additions));
    if (!this.bodiesInMemory) {
      const { messages = [] } = additions;
      this.budget.inFlight.require(
        messages.reduce((bytes, { body }) => bytes + UNWRITTEN_MESSAGE_BYTES + sizeOf(body), 0),
      );
    }
    return this.withRoomGranted(step);
  }

  /** Nothing in `step` is refused for lack of room, because the caller has checked already. */
  withRoomGranted<Result>(step: () => Result): Result {
    this.isRoomGranted = true;
    try {
      return step();
    } finally {
      this.isRoomGranted = false;
    }
  }

  requireRoomToDrain(): void {
    this.requireRoom(1, OVERDRAFT_TO_DRAIN);
  }

  /** `overdraft` is the fraction of the limit by which it may be exceeded. */
  requireRoom(bytes: number, overdraft = 0): void {
    const { stored } = this.budget;
    if (bytes > 0 && !this.isRoomGranted) stored.require(bytes - stored.limitBytes * overdraft);
  }

  costOf({ messages = [], queues = [] }: PlannedWrites): number {
    let bytes = 0;
    for (const attributes of queues) bytes += this.costOfQueue(attributes);
    for (const { body, options, memoBytes = 0 } of messages)
      bytes += this.costOfMessage({ bodyBytes: sizeOf(body), group: options.group }) + memoBytes;
    return bytes;
  }

  costOfMessage({ bodyBytes, group }: { bodyBytes: number; group?: string }): number {
    const groupBytes = group === undefined ? 0 : GROUP_BYTES;
    return MESSAGE_BYTES + groupBytes + (this.bodiesInMemory ? BODY_IN_MEMORY_BYTES + bodyBytes : 0);
  }

  costOfQueue(attributes: unknown): number {
    return QUEUE_BYTES + JSON.stringify(attributes).length * PARSED_JSON_FACTOR;
  }

  costOfMemo(memo: Memo): number {
    return MEMO_BYTES + JSON.stringify(memo).length * 3;
  }

  /** All of these are changes, and are negative for a removal. */
  record(costBytes: number, { queues = 0, messages = 0, bodyBytes = 0 }: Partial<StoreTotals> = {}): void {
    this.totals.queues += queues;
    this.totals.messages += messages;
    this.totals.bodyBytes += bodyBytes;
    this.memory.add(costBytes);
  }

  releaseAll(): void {
    Object.assign(this.totals, { queues: 0, messages: 0, bodyBytes: 0 });
    this.memory.release();
  }
}
