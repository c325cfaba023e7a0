import type { AbstractLevel } from "abstract-level";

export type Database = AbstractLevel<string | Buffer | Uint8Array, string, string>;

export interface Opened {
  database: Database;
  /**
   * How many batches were acknowledged, as recorded outside the database. Undefined when the user has
   * asked to carry on with whatever is left of a damaged one.
   */
  acknowledgedBatches: number | undefined;
}

/** Where a database lives: a folder, or memory. */
export interface Medium {
  readonly inMemory: boolean;
  /** Where other things that belong with the data may be kept. */
  readonly directory?: string;
  /** Whether each write waits for the disk itself. */
  readonly fsync: boolean;
  open(): Promise<Opened>;
  close(): Promise<void>;
  acknowledge(batch: number): void;
  /** The space that rows take, live or not, leaving out the most recent few megabytes. */
  usedBytes(): Promise<number>;
  /** Gives back the space of deleted rows. */
  compact(): Promise<void>;
  /** The error to show for a database that cannot be read, or that has `lostWrites`. */
  damaged(symptom: string, lostWrites?: boolean): Error;
}
