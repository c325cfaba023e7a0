import fs from "node:fs";
import { rememberingLast } from "../util/remember-last";
import type { Database } from "./database";
import { isSameFile, statOf } from "./files";
import type { DataFolder } from "./folder";

/**
 * The files of an open database. LevelDB goes on writing to one that has been deleted, so this checks
 * that they are still the ones that the next start will find.
 */
export class OpenFiles {
  private readonly current: string;
  /** As they were last seen. They only grow. */
  private readonly seen = new Map<string, fs.BigIntStats>();
  private log = "";
  /** Every batch checks the log, and joining a path is slow. */
  private readonly pathOf = rememberingLast((name) => this.folder.file(name));

  constructor(
    private readonly folder: DataFolder,
    private readonly database: Database,
  ) {
    this.current = this.readCurrent();
    this.findLost();
  }

  /** A quick check. It is also false when LevelDB has moved on to a new log, which `findLost` sorts out. */
  isLogIntact(): boolean {
    return this.isIntact(this.log);
  }

  /** The name of one that has been removed, replaced or cut short. */
  findLost(): string | undefined {
    const tables = this.liveTables();
    const names = new Set(this.folder.namesLike(/./));
    const lost = ["CURRENT", this.current.trim()].find((name) => !this.isIntact(name));
    if (lost) return lost;
    if (this.readCurrent() !== this.current) return "CURRENT";
    // LevelDB may have retired a log or a table just now, so what is missing must still be in use afterwards.
    if (!this.isIntact(this.newestLog(names)) && this.log === this.newestLog(this.folder.namesLike(/./)))
      return this.log;
    const missing = tables.filter((name) => !names.has(name));
    return missing.length > 0 ? this.liveTables().find((name) => missing.includes(name)) : undefined;
  }

  private isIntact(name: string): boolean {
    const [before, now] = [this.seen.get(name), statOf(this.pathOf(name))];
    if (!now || (before && (!isSameFile(now, before) || now.size < before.size))) return false;
    this.seen.set(name, now);
    return true;
  }

  /** The newest of these logs and the one that was newest before. */
  private newestLog(names: Iterable<string>): string {
    for (const name of names) {
      if (!/^\d+\.log$/.test(name) || parseInt(name) <= parseInt(this.log)) continue;
      this.seen.delete(this.log);
      this.log = name;
    }
    return this.log;
  }

  private liveTables(): string[] {
    const numbers = this.database.getProperty("leveldb.sstables").match(/(?<=^ )\d+(?=:)/gm) ?? [];
    return numbers.map((number) => `${number.padStart(6, "0")}.ldb`);
  }

  private readCurrent(): string {
    return fs.readFileSync(this.folder.file("CURRENT"), "utf8");
  }
}
