import type { Level } from "level";
import { codeOf, messageOf, rootCause, UsageError } from "../util/errors";
import { MIB } from "../util/units";
import type { KeyRange } from "./rows";

/** What `level` is under Node. Its own types show only what it shares with the browser's. */
export type Database = Level & {
  approximateSize(start: string, end: string): Promise<number>;
  compactRange(start: string, end: string): Promise<void>;
  getProperty(name: string): string;
};

/** Anything that rows can be written to, such as a LevelDB batch. */
export interface RowSink {
  put(key: string, value: string): unknown;
  del(key: string): unknown;
}

const ROWS_PER_CHUNK = 2000;
/** The binding would otherwise end a chunk at 16 KiB. */
const IN_LARGE_CHUNKS = { highWaterMarkBytes: MIB };
const BYTES_PER_BATCH = 4 * MIB;

/** The systems for which classic-level, the binding under `level`, ships a binary. */
const SUPPORTED_SYSTEMS =
  "Linux (x64 with glibc or musl, arm64 and arm with glibc), macOS (x64, arm64), Windows (x64, x86) " +
  "and Android (arm64, arm)";

export async function loadLevel(): Promise<typeof Level> {
  try {
    return (await import("level")).Level;
  } catch (cause) {
    throw new UsageError(
      `Keeping data on disk needs LevelDB, which cannot be loaded on this system (${process.platform} ` +
        `${process.arch}): ${messageOf(cause).trim().split("\n")[0]}\n` +
        "Use --in-memory, or in the library leave out `location`. " +
        `LevelDB comes ready built for ${SUPPORTED_SYSTEMS}. On Windows on Arm, the x64 build of Node can use it. ` +
        "Elsewhere, install Python and a C++ compiler. Then install Queuestone again, with its optional dependencies.",
      { cause },
    );
  }
}

/** Without compression, a flipped bit spoils one row and not its whole block. */
export async function openDatabase(directory: string, createIfMissing: boolean): Promise<Database> {
  const database = new (await loadLevel())(directory, { createIfMissing, compression: false }) as Database;
  await database.open();
  return database;
}

/**
 * Whether another process has it open. LevelDB tries its lock before it finds that these options allow nothing,
 * so it changes no file but its own LOG.
 */
export async function isLocked(directory: string): Promise<boolean> {
  const database = new (await loadLevel())(directory, { createIfMissing: false, errorIfExists: true });
  return database.open().then(() => false, isLockError);
}

export function isLockError(error: unknown): boolean {
  return codeOf(rootCause(error)) === "LEVEL_LOCKED";
}

export function isCorruption(error: unknown): boolean {
  const cause = rootCause(error);
  return codeOf(cause) === "LEVEL_CORRUPTION" || /^(Corruption|Invalid argument)/.test(messageOf(cause));
}

/**
 * Reads each chunk while the caller works on the one before. Nothing may be written meanwhile: an iterator holds a
 * snapshot, under which LevelDB 1.20 can compact a later delete away and keep the row (google/leveldb#320).
 */
export async function* chunksOf(
  database: Database,
  range: KeyRange,
): AsyncGenerator<[key: string, value: string][]> {
  const iterator = database.iterator({ ...range, ...IN_LARGE_CHUNKS });
  let next = iterator.nextv(ROWS_PER_CHUNK);
  try {
    for (let rows = await next; rows.length > 0; rows = await next) {
      next = iterator.nextv(ROWS_PER_CHUNK);
      next.catch(() => {});
      yield rows;
    }
  } finally {
    await iterator.close();
  }
}

/** One chunk, with the same rule on writing. Never for a request: a seek walks tombstones. */
export async function firstKeysOf(database: Database, range: KeyRange): Promise<string[]> {
  const options = { ...range, ...IN_LARGE_CHUNKS, values: false, limit: ROWS_PER_CHUNK };
  return (await database.iterator(options).all()).map(([key]) => key);
}

/** Fills a new database. Until it is written, a batch takes no room on the heap. */
export class BulkWriter implements RowSink {
  private batch;
  private batchBytes = 0;

  constructor(private readonly database: Database) {
    this.batch = database.batch();
  }

  get isFull(): boolean {
    return this.batchBytes > BYTES_PER_BATCH;
  }

  put(key: string, value: string): void {
    this.batch.put(key, value);
    this.batchBytes += key.length + value.length;
  }

  del(key: string): void {
    this.batch.del(key);
  }

  async flush(): Promise<void> {
    await this.batch.write({ sync: true } as object);
    this.batch = this.database.batch();
    this.batchBytes = 0;
  }
}
