// One user of a data folder at a time, among processes and threads, and on file systems that have no links.
//
// Each contender makes a claim, which is a folder of its own, and wins if it then finds no other claim that is held.
// Other processes see that a claim is held by the lock of an empty LevelDB in it, which a kill releases. That lock
// cannot be tested from its own process, since closing any descriptor of the file releases it. So a claim also has
// a file that its holder keeps open, and that names the descriptor.
import fs from "node:fs";
import path from "node:path";
import { randomInt } from "../util/random";
import { sleep } from "../util/real-time";
import { type Database, isLocked, isLockError, openDatabase } from "./database";
import { attempt, isSameFile, statOf } from "./files";
import type { DataFolder } from "./folder";

const CLAIM_PREFIX = "claim-";
const HOLDER_FILE = "HOLDER";
const MAX_ROUNDS = 10;
const MAX_BACKOFF_MS = 100;
const REMOVAL = { recursive: true, force: true, maxRetries: 3 };

export class FolderLock {
  private readonly claim: string;
  private holder: { descriptor: number; stats: fs.BigIntStats } | undefined;
  private database: Database | undefined;

  private constructor(private readonly folder: DataFolder) {
    this.claim = fs.mkdtempSync(folder.file(CLAIM_PREFIX));
  }

  static async take(folder: DataFolder): Promise<FolderLock> {
    for (let round = 0; round < MAX_ROUNDS && !(await isAnyHeld(claimsIn(folder))); round++) {
      const lock = new FolderLock(folder);
      let hasWon = false;
      try {
        hasWon = await lock.contend();
        if (hasWon) return lock;
      } finally {
        if (!hasWon) await lock.release();
      }
      // Two contenders that came at the same moment have both backed off.
      await sleep(randomInt(0, MAX_BACKOFF_MS));
    }
    throw folder.inUse();
  }

  /**
   * The data folder, by way of the claim. LevelDB makes and deletes files by path in the background, and this path
   * leads nowhere once another folder has taken the name. Windows does not let an open database be moved at all.
   */
  get directory(): string {
    return process.platform === "win32" ? this.folder.directory : `${this.claim}/..`;
  }

  /** False once it is released, and while the folder is not where it was. */
  get isInPlace(): boolean {
    return !!this.holder && isSameFile(statOf(path.join(this.claim, HOLDER_FILE)), this.holder.stats);
  }

  async release(): Promise<void> {
    const { holder, database } = this;
    this.holder = this.database = undefined;
    await database?.close();
    if (holder) fs.closeSync(holder.descriptor);
    removeClaim(this.claim);
  }

  private async contend(): Promise<boolean> {
    try {
      const file = path.join(this.claim, HOLDER_FILE);
      const descriptor = fs.openSync(file, "wx");
      this.holder = { descriptor, stats: fs.statSync(file, { bigint: true }) };
      fs.writeSync(descriptor, `${process.pid} ${descriptor}\n`);
      this.database = await openDatabase(this.claim, true);
    } catch (error) {
      // Another contender was testing this claim, or has won and cleared it away.
      if (isLockError(error) || !statOf(path.join(this.claim, HOLDER_FILE))) return false;
      throw error;
    }
    const others = claimsIn(this.folder).filter((claim) => claim !== this.claim);
    if ((await isAnyHeld(others)) || !this.isInPlace) return false;
    others.forEach(removeClaim);
    return true;
  }
}

function claimsIn(folder: DataFolder): string[] {
  return folder.namesLike(new RegExp(`^${CLAIM_PREFIX}`)).map((name) => folder.file(name));
}

async function isAnyHeld(claims: string[]): Promise<boolean> {
  for (const claim of claims) {
    const file = path.join(claim, HOLDER_FILE);
    const stats = statOf(file);
    const holder = /^(\d+) (\d+)\n$/.exec(attempt(() => fs.readFileSync(file, "utf8")) ?? "");
    // One that is still being made will find ours when it checks for others.
    if (!stats || !holder) continue;
    const [, pid, descriptor] = holder;
    const inThisProcess = attempt(() => fs.fstatSync(Number(descriptor), { bigint: true }));
    // Linux shows this for other processes too. It works even if a program has copied its own emulator's folder,
    // and so released LevelDB's lock.
    const inItsProcess = attempt(() => statOf(`/proc/${pid}/fd/${descriptor}`));
    if (isSameFile(inThisProcess, stats) || isSameFile(inItsProcess, stats)) return true;
    // Within a process LevelDB goes by a path's spelling, and would take a copy of a held claim for the claim itself.
    if (await isLocked(`${claim}/.`)) return true;
  }
  return false;
}

/** A claim that is not held blocks nobody, so one that cannot be removed may stay. */
function removeClaim(claim: string): void {
  attempt(() => fs.rmSync(claim, REMOVAL));
}
