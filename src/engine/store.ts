import type { PendingItem, PendingWorkStore } from "./pending-work";
import type { ClockState } from "./clock";
import type { Memo } from "./memos";
import type { Body, Message } from "./message";

export interface NamespaceRecord {
  id: string;
  /** JSON that its protocol keeps. */
  settings: unknown;
  /** The last serial message id that it gave out. */
  lastId: number;
}

export interface QueuePolicy {
  /** By default messages go in the order in which they became ready; by "turn", of their arrival or latest receive. */
  ordering?: "group" | "turn" | "priority";
  /** With ordering by priority (lowest first), messages below this are counted as urgent. */
  urgentBelow?: number;
  /** Ids are whole numbers from the namespace's series, and not UUIDs. */
  hasSerialIds?: boolean;
  /** A lease lasts only as long as its holder's connection, so none outlives the process. */
  leasesEndWithConnection?: boolean;
  /** Until then a receive finds nothing. */
  pausedUntil?: number;
  /** How long messages last, those already there included. */
  retentionMs?: number;
  /** Where a message goes when it comes up for one receive more than `maxReceives`. */
  deadLetter?: { queue: string; region?: string; maxReceives: number; restartsAge: boolean };
}

export interface QueueRecord<Attributes = unknown> {
  namespace: string;
  name: string;
  /** Queues in different regions may share a name. One without a region is found from all of them. */
  region?: string;
  /** Part of every message's key. A new one empties the queue without touching a message. */
  generation: number;
  createdAt: number;
  policy: QueuePolicy;
  /** JSON that the queue's protocol keeps. The engine does not look inside. */
  attributes: Attributes;
}

/** A group, and the serial at which it was last served. */
export type ServedGroup = [group: string, servedAt: number];

export interface StoreTotals {
  queues: number;
  messages: number;
  bodyBytes: number;
}

/** Saved with every write. */
export interface Checkpoint {
  /** The last number given out as a sequence, token or generation. */
  serial: number;
  clock: ClockState;
  totals: StoreTotals;
}

export interface QueueLoader {
  /** Messages come in order of visibility time. */
  message(message: Message): void;
  memo(memo: Memo): void;
  servedGroup(served: ServedGroup): void;
}

export interface QueueState {
  record: QueueRecord;
  messages: Iterable<Message>;
  memos: Iterable<Memo>;
  servedGroups: Iterable<ServedGroup>;
}

/** The engine, as its store sees it. */
export interface StoreOwner {
  checkpoint(): Checkpoint;
  /** Everything but the bodies, from which the store can be rewritten. */
  state(): { namespaces: NamespaceRecord[]; queues: QueueState[]; pendingWork: PendingItem[] };

  restoreCheckpoint(checkpoint: Checkpoint): void;
  restoreNamespace(record: NamespaceRecord): void;
  restoreQueue(record: QueueRecord): QueueLoader;
  restorePendingItem(item: PendingItem): void;

  /** The store has lost something, or has been damaged, and carries on. */
  warn(notice: string): void;
  /** For the log alone: nothing is known to be wrong. */
  note(notice: string): void;
  bodyLost(record: QueueRecord, message: Message): void;
  writeFailed(error: unknown): void;
}

/**
 * Changes are recorded at once and written later, in order. All those made in one synchronous step
 * are written together or not at all.
 */
export interface Store extends PendingWorkStore {
  /** Whether stored messages take up the process's memory. */
  readonly inMemory: boolean;
  /** Set while a damaged store is being rewritten, when bodies may be unreadable. It does not reject. */
  readonly rewriting?: Promise<void>;
  /** Opens the store and hands over its content. It is called again to recover from a failed write. */
  load(owner: StoreOwner): Promise<void>;
  close(): Promise<void>;
  /** Resolves when every change so far is written, and rejects if one was not. */
  written(): Promise<void>;
  /** The same, but it neither starts a write for lazy changes nor waits for one. */
  writtenExceptLazy(): Promise<void>;

  saveCheckpoint(): void;
  saveNamespace(record: NamespaceRecord): void;
  saveQueue(record: QueueRecord): void;
  deleteQueue(record: QueueRecord): void;
  /** Removes all the messages, memos and served groups of a generation, in the background. */
  retire(generation: number): void;

  /** A new body must be saved before its message. */
  saveBody(generation: number, message: Message, body: Body): void;
  /** `previousVisibleAt` is given when the message is stored already. */
  saveMessage(generation: number, message: Message, previousVisibleAt?: number): void;
  /** A lazy change starts no write. It goes with the next one, which is never far off. */
  saveMessageLazily(generation: number, message: Message, previousVisibleAt: number): void;
  deleteMessage(generation: number, message: Message): void;
  /** A memo or a served group is replaced by deleting it first. */
  saveMemo(generation: number, memo: Memo): void;
  deleteMemo(generation: number, memo: Memo): void;
  saveServedGroup(generation: number, served: ServedGroup): void;
  deleteServedGroup(generation: number, served: ServedGroup): void;
  /** Sees changes that are not written yet. Undefined if the stored body has been damaged. */
  readBody(generation: number, message: Message): Body | undefined;
}
