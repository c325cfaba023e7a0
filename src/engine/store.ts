import type { ClockState } from "./clock";
import type { Memo } from "./memos";
import type { Body, Message } from "./message";

export interface QueuePolicy {
  /** By default messages go in the order in which they became ready. */
  ordering?: "group";
  /** How long messages last, those already there included. */
  retentionMs?: number;
  /** Where a message goes when it comes up for one receive more than `maxReceives`. */
  deadLetter?: { queue: string; maxReceives: number; restartsAge: boolean };
}

export interface QueueRecord<Attributes = unknown> {
  namespace: string;
  name: string;
  /** Part of every message's key. A new one empties the queue without touching a message. */
  generation: number;
  createdAt: number;
  policy: QueuePolicy;
  /** JSON that the queue's protocol keeps. The engine does not look inside. */
  attributes: Attributes;
}

export interface Totals {
  queues: number;
  messages: number;
  bodyBytes: number;
}

/** Saved with every write. */
export interface Checkpoint {
  /** The last number given out as a sequence, token or generation. */
  serial: number;
  clock: ClockState;
  totals: Totals;
}

export interface QueueLoader {
  /** Messages come in order of visibility time. */
  message(message: Message): void;
  memo(memo: Memo): void;
}

/** The engine, as its store sees it. */
export interface StoreOwner {
  checkpoint(): Checkpoint;
  restoreCheckpoint(checkpoint: Checkpoint): void;
  restoreSettings(namespace: string, settings: unknown): void;
  restoreQueue(record: QueueRecord): QueueLoader;
  writeFailed(error: unknown): void;
}

/**
 * Changes are recorded at once and written later, in order. All those made in one synchronous step
 * are written together or not at all.
 */
export interface Store {
  /** Whether stored messages take up the process's memory. */
  readonly inMemory: boolean;
  /** Opens the store and hands over its content. After a failed write, this is the way back. */
  load(owner: StoreOwner): Promise<void>;
  close(): Promise<void>;
  /** Resolves when every change so far is written, and rejects if one was not. */
  written(): Promise<void>;

  saveCheckpoint(): void;
  saveSettings(namespace: string, settings: unknown): void;
  saveQueue(record: QueueRecord): void;
  deleteQueue(record: QueueRecord): void;
  /** Removes all the messages and memos of a generation, in the background. */
  retire(generation: number): void;

  /** `previousVisibleAt` is given when the message is stored already. */
  saveMessage(generation: number, message: Message, previousVisibleAt?: number): void;
  saveBody(generation: number, message: Message, body: Body): void;
  deleteMessage(generation: number, message: Message): void;
  saveMemo(generation: number, memo: Memo): void;
  deleteMemo(generation: number, memo: Memo): void;
  /** Sees changes that are not written yet. Undefined if the stored body has been damaged. */
  readBody(generation: number, message: Message): Body | undefined;
}
