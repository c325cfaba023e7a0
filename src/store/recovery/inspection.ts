import fs from "node:fs";
import path from "node:path";
import { MemoryReservation, processBudget } from "../../engine/budget";
import { type Database, BulkWriter, isLocked, openDatabase } from "../database";
import { attempt } from "../files";
import type { DataFolder } from "../folder";
import { changesInLog, hasHole, startOfGap } from "./leveldb/log";
import { type TableFiles, tablesIn } from "./leveldb/manifest";
import { changesInTable, isSoundTable } from "./leveldb/table";
import { currentFormat } from "../rows";
import { finishSwap } from "./swap";

const LOG_FILE = /^\d+\.log$/;
const SALVAGED_KEY_BYTES = 130;

/**
 * Reads a data folder without changing it. LevelDB rewrites a folder as it opens it, and deletes
 * what it could not read, so it is only shown a copy.
 */
export class FolderInspection {
  private readonly opened: Database[] = [];
  private readonly scratch: string;

  private constructor(readonly folder: DataFolder) {
    this.scratch = folder.newScratch();
  }

  /** Only for the holder of the folder's `FolderLock`. */
  static async of<Result>(
    folder: DataFolder,
    inspect: (inspection: FolderInspection) => Promise<Result>,
  ): Promise<Result> {
    const inspection = new FolderInspection(folder);
    try {
      await inspection.lockDatabase();
      folder.removeScratch(inspection.scratch);
      finishSwap(folder);
      return await inspect(inspection);
    } finally {
      for (const database of inspection.opened.reverse()) await database.close();
      fs.rmSync(inspection.scratch, { recursive: true, force: true });
    }
  }

  /** The files that fail their checksums. It throws if a file is missing. */
  damagedFiles(): string[] {
    const { folder } = this;
    const { name: manifest, live } = this.manifest();
    if (!manifest) throw folder.damaged("CURRENT or the manifest that it names is missing");
    for (const [name, size] of live) {
      const stats = fs.statSync(folder.file(name), { throwIfNoEntry: false });
      if (!stats || stats.size < size) throw folder.damaged(`${name} is ${stats ? "cut short" : "missing"}`);
    }
    return [
      ...[...live]
        .filter(([name, size]) => !isSoundTable(this.read(name).subarray(0, size)))
        .map(([name]) => name),
      ...folder.namesLike(LOG_FILE).filter((name) => hasHole(this.read(name))),
    ];
  }

  /** The database as it was before a gap in the newest log, if that is what is wrong with this file. */
  async openBeforeGap(name: string): Promise<Database | undefined> {
    const newest = Math.max(...this.folder.namesLike(LOG_FILE).map((log) => parseInt(log)));
    const length = parseInt(name) === newest ? startOfGap(this.read(name)) : undefined;
    return length === undefined ? undefined : this.openCopy({ name, length });
  }

  /** Only for a folder with no damaged files, except a log that is `cut` before its damage. */
  openCopy(cut?: { name: string; length: number }): Promise<Database> {
    const { name: manifest, live } = this.manifest();
    return this.open("copy", false, (directory) => {
      const copy = (name: string): void =>
        fs.copyFileSync(this.folder.file(name), path.join(directory, name));
      ["CURRENT", manifest!].forEach(copy);
      // LevelDB never writes to these again, so a link will do where the file system has them.
      for (const name of [...live.keys(), ...this.folder.namesLike(LOG_FILE)]) {
        const target = path.join(directory, name);
        if (name === cut?.name) fs.writeFileSync(target, this.read(name).subarray(0, cut.length));
        else if (!link(this.folder.file(name), target)) copy(name);
      }
    });
  }

  /** A new database with the latest sound version of every row that can be found. */
  async openSalvage(): Promise<Database> {
    const { replaced } = this.manifest();
    const database = await this.open("salvage", true);
    const writer = new BulkWriter(database);
    const sequences = new Map<string, number>();
    const memory = new MemoryReservation(processBudget.stored);
    try {
      for (const name of this.folder.namesLike(/^\d+\.(log|ldb)$/).filter((other) => !replaced.has(other))) {
        const changes = (LOG_FILE.test(name) ? changesInLog : changesInTable)(this.read(name));
        for (const { key, sequence, value, isSound } of changes) {
          if (sequence <= (sequences.get(key) ?? -1)) continue;
          if (!isSound && value !== undefined && currentFormat.contentOf(key, value) === undefined) continue;
          if (!sequences.has(key)) memory.take(SALVAGED_KEY_BYTES);
          sequences.set(key, sequence);
          if (value === undefined) writer.del(key);
          else writer.put(key, value);
          if (writer.isFull) await writer.flush();
        }
      }
      await writer.flush();
      return database;
    } finally {
      memory.release();
    }
  }

  /**
   * Keeps out programs that know only LevelDB's own lock, such as an older release: by an empty database whose LOCK is
   * the same file as the folder's. Without links, that lock can be tested but not held.
   */
  private async lockDatabase(): Promise<void> {
    const lockFile = this.folder.file("LOCK");
    if (!fs.existsSync(lockFile)) fs.writeFileSync(lockFile, "", { flag: "a" });
    let isLinked = false;
    await this.open("lock", true, (directory) => (isLinked = link(lockFile, path.join(directory, "LOCK"))));
    if (!isLinked && (await isLocked(this.folder.directory))) throw this.folder.inUse();
  }

  private async open(name: string, isNew: boolean, fill?: (directory: string) => void): Promise<Database> {
    const directory = path.join(this.scratch, name);
    fs.mkdirSync(directory);
    fill?.(directory);
    this.opened.push(await openDatabase(directory, isNew));
    return this.opened.at(-1)!;
  }

  private manifest(): TableFiles & { name: string | undefined } {
    const current = fs.existsSync(this.folder.file("CURRENT")) ? this.read("CURRENT").toString() : "";
    const name = this.folder.namesLike(/^MANIFEST-/).find((candidate) => `${candidate}\n` === current);
    return { name, ...tablesIn(name ? this.read(name) : Buffer.alloc(0)) };
  }

  private read(name: string): Buffer {
    return fs.readFileSync(this.folder.file(name));
  }
}

/** False where the file system has no hard links. */
function link(file: string, name: string): boolean {
  attempt(() => fs.linkSync(file, name));
  return fs.existsSync(name);
}
