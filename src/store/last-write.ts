import fs from "node:fs";
import path from "node:path";
import { plural } from "../util/plural";
import { isSameFile, statOf, syncDirectory } from "./files";
import { currentFormat, withChecksum } from "./rows";

export const LAST_WRITE_FILE = "LAST-WRITE";

export interface LastWrite {
  /** The number of the last batch that was acknowledged, and of the last that is known to be on the disk itself. */
  batch: number;
  syncedBatch: number;
}

const LINE_LENGTH = 48;

export function describeLostTail(batch: number, acknowledged = 0): string | undefined {
  return batch < acknowledged
    ? `the last ${acknowledged - batch} of ${plural(acknowledged, "write")} are gone`
    : undefined;
}

/** Records the last batch written, because LevelDB cannot tell a log that was cut short from a complete one. */
export class LastWriteFile {
  private readonly file: string;
  private readonly descriptor: number;
  private readonly stats: fs.BigIntStats;
  private line = Buffer.alloc(0);

  /** It is on the disk when this returns, so that a power cut leaves neither an empty file nor an earlier run's. */
  constructor(directory: string, lastWrite: LastWrite) {
    const { O_RDWR, O_CREAT } = fs.constants;
    this.file = path.join(directory, LAST_WRITE_FILE);
    this.descriptor = fs.openSync(this.file, O_RDWR | O_CREAT);
    try {
      this.stats = fs.statSync(this.file, { bigint: true });
      this.write(lastWrite);
      fs.ftruncateSync(this.descriptor, this.line.length);
      fs.fsyncSync(this.descriptor);
      syncDirectory(directory);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** What a power cut leaves of a file that was never synced. */
  static isBlank(directory: string): boolean {
    const file = path.join(directory, LAST_WRITE_FILE);
    return fs.existsSync(file) && fs.readFileSync(file).every((byte) => byte === 0);
  }

  /** Undefined if it is missing or damaged. */
  static read(directory: string): LastWrite | undefined {
    const file = path.join(directory, LAST_WRITE_FILE);
    if (!fs.existsSync(file)) return undefined;
    const line = fs.readFileSync(file, "utf8").trim();
    // Format 1 kept the first number alone.
    const numbers = /^\d+$/.test(line) ? `${line} 0` : currentFormat.contentOf(LAST_WRITE_FILE, line);
    const [batch, syncedBatch] = numbers?.trim().split(" ").map(Number) ?? [];
    return batch === undefined ? undefined : { batch, syncedBatch: syncedBatch! };
  }

  /** Whether its path still leads to the file that is open. */
  get isInPlace(): boolean {
    return isSameFile(statOf(this.file), this.stats);
  }

  /** False once something else has written to it, as when a backup is copied over the folder. */
  get isAsWritten(): boolean {
    const found = Buffer.allocUnsafe(this.line.length);
    return (
      fs.readSync(this.descriptor, found, 0, found.length, 0) === found.length && found.equals(this.line)
    );
  }

  /** It overwrites part of one sector, so a power cut leaves this line or an earlier one, which does no harm. */
  write({ batch, syncedBatch }: LastWrite): void {
    const line = Buffer.from(
      `${withChecksum(LAST_WRITE_FILE, ` ${batch} ${syncedBatch}`).padEnd(LINE_LENGTH)}\n`,
    );
    fs.writeSync(this.descriptor, line, 0, line.length, 0);
    this.line = line;
  }

  close(): void {
    fs.closeSync(this.descriptor);
  }
}
