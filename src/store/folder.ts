import fs from "node:fs";
import path from "node:path";
import { runInThisContext } from "node:vm";
import { Level } from "level";
import { codeOf, messageOf, rootCause, UsageError } from "../support/errors";
import type { Database, Medium, Opened } from "./medium";
import { FORMAT_VERSION, ranges } from "./rows";

/** What `level` is under Node. Its own types show only what it shares with the browser's. */
type LevelDb = Database & {
  getProperty(name: string): string;
  approximateSize(start: string, end: string): Promise<number>;
  compactRange(start: string, end: string): Promise<void>;
};

const FORMAT_FILE = "FORMAT";
const LAST_WRITE_FILE = "LAST-WRITE";

/**
 * LevelDB's lock belongs to the process, and a refused second attempt from the same process releases it.
 * So the process keeps its own list, where every copy of this module finds it, Jest's sandboxes included.
 */
const openDirectories = runInThisContext(
  'globalThis[Symbol.for("queuestone.openDirectories")] ??= new Set()',
) as Set<string>;

/** The location may hold other things, such as Azurite's blobs or a repository, so ours go one level down. */
export function dataDirectory(location: string): string {
  return path.resolve(location, "queuestone-data");
}

/** A LevelDB in a folder, with the checks for damage that LevelDB would pass over in silence. */
export class FolderMedium implements Medium {
  readonly inMemory = false;
  readonly directory: string;
  private database: LevelDb | undefined;
  private lastWriteFd: number | undefined;
  private claimedPath: string | undefined;
  private hasOpened = false;

  constructor(
    location: string,
    readonly fsync = false,
  ) {
    this.directory = dataDirectory(location);
  }

  async open(): Promise<Opened> {
    try {
      const isNew = !fs.existsSync(this.file(FORMAT_FILE));
      if (isNew && this.hasOpened) throw this.damaged("it has been removed while in use");
      if (isNew) this.createDirectory();
      else this.checkFormat();
      this.claim();
      const database = new Level(this.directory, { createIfMissing: isNew }) as unknown as LevelDb;
      await database.open();
      this.database = database;
      if (isNew) this.markCreated();
      this.checkTableSizes(database);
      this.hasOpened = true;
      return { database, acknowledgedBatches: this.readLastWrite() };
    } catch (error) {
      await this.close();
      throw this.explain(error);
    }
  }

  async close(): Promise<void> {
    if (this.lastWriteFd !== undefined) fs.closeSync(this.lastWriteFd);
    this.lastWriteFd = undefined;
    await this.database?.close();
    if (this.claimedPath) openDirectories.delete(this.claimedPath);
    this.claimedPath = undefined;
  }

  /** LevelDB takes a log that was cut short for one that ended there. This file knows better. */
  acknowledge(batch: number): void {
    this.lastWriteFd ??= fs.openSync(
      this.file(LAST_WRITE_FILE),
      fs.constants.O_WRONLY | fs.constants.O_CREAT,
    );
    fs.writeSync(this.lastWriteFd, `${batch}\n`.padStart(16), 0);
  }

  usedBytes(): Promise<number> {
    return this.database!.approximateSize(ranges.everything.gt, ranges.everything.lt);
  }

  compact(): Promise<void> {
    return this.database!.compactRange(ranges.everything.gt, ranges.everything.lt);
  }

  damaged(symptom: string, lostWrites = false): UsageError {
    const salvage = lostWrites ? `, delete ${this.file(LAST_WRITE_FILE)} to carry on with what is left` : "";
    return new UsageError(
      `The data in ${this.directory} is damaged: ${symptom}. ` +
        `Restore the folder from a copy${salvage}, or delete the folder to start empty.`,
    );
  }

  private file(name: string): string {
    return path.join(this.directory, name);
  }

  private claim(): void {
    const realPath = fs.realpathSync(this.directory);
    if (openDirectories.has(realPath)) throw this.inUse();
    openDirectories.add((this.claimedPath = realPath));
  }

  private inUse(): UsageError {
    return new UsageError(
      `Another Queuestone is using ${this.directory}. Stop it, or choose another folder with --location.`,
    );
  }

  private createDirectory(): void {
    const location = path.dirname(this.directory);
    fs.mkdirSync(location, { recursive: true });
    const isOursAlone = fs.readdirSync(location).length === 0;
    if (isOursAlone) fs.writeFileSync(path.join(location, ".gitignore"), "*\n");
    fs.mkdirSync(this.directory, { recursive: true });
    fs.writeFileSync(this.file(".gitignore"), "*\n");
  }

  private markCreated(): void {
    fs.writeFileSync(this.file(LAST_WRITE_FILE), "", { flag: "a" });
    fs.writeFileSync(this.file(`${FORMAT_FILE}.new`), `${FORMAT_VERSION}\n`, { flush: this.fsync });
    fs.renameSync(this.file(`${FORMAT_FILE}.new`), this.file(FORMAT_FILE));
  }

  /** Done before LevelDB sees the folder, because opening a database rewrites its files. */
  private checkFormat(): void {
    const format = Number(fs.readFileSync(this.file(FORMAT_FILE), "utf8"));
    if (format > FORMAT_VERSION) {
      throw new UsageError(
        `The data in ${this.directory} has format ${format}, and this Queuestone reads up to format ` +
          `${FORMAT_VERSION}. Upgrade Queuestone, or choose another folder with --location.`,
      );
    }
    if (format !== FORMAT_VERSION) throw this.damaged(`its ${FORMAT_FILE} file holds no format version`);
  }

  /** A table that holds only bodies is not read at start, so a short one would fail a request later. */
  private checkTableSizes(database: LevelDb): void {
    for (const [, number, size] of database.getProperty("leveldb.sstables").matchAll(/^ (\d+):(\d+)\[/gm)) {
      const name = `${number!.padStart(6, "0")}.ldb`;
      // A compaction may have replaced it already.
      const stats = fs.statSync(this.file(name), { throwIfNoEntry: false });
      if (stats && stats.size < Number(size)) throw this.damaged(`${name} is cut short`);
    }
  }

  private readLastWrite(): number | undefined {
    const file = this.file(LAST_WRITE_FILE);
    return fs.existsSync(file) ? Number(fs.readFileSync(file, "utf8")) || 0 : undefined;
  }

  private explain(error: unknown): UsageError {
    if (error instanceof UsageError) return error;
    const cause = rootCause(error);
    if (codeOf(cause) === "LEVEL_LOCKED") return this.inUse();
    if (/^(Corruption|Invalid argument)|MANIFEST-\d+: No such file/.test(messageOf(cause))) {
      return this.damaged(messageOf(cause));
    }
    return new UsageError(
      `Cannot keep data in ${this.directory}: ${messageOf(cause)}. ` +
        "Make the folder writable, choose another with --location, or use --in-memory.",
      { cause },
    );
  }
}
