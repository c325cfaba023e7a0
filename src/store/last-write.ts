import fs from "node:fs";
import path from "node:path";
import { presentFormat, seal } from "./rows";

export const LAST_WRITE_FILE = "LAST-WRITE";

export interface LastWrite {
  /** The number of the last batch that was acknowledged, and of the last that is known to be on the disk itself. */
  batch: number;
  syncedBatch: number;
}

const LINE_LENGTH = 48;

/** LevelDB takes a log that was cut short for one that ended there. This file knows better. */
export class LastWriteFile {
  private readonly descriptor: number;

  constructor(directory: string) {
    const { O_WRONLY, O_CREAT } = fs.constants;
    this.descriptor = fs.openSync(path.join(directory, LAST_WRITE_FILE), O_WRONLY | O_CREAT);
  }

  /** Undefined if it is missing or damaged. */
  static read(directory: string): LastWrite | undefined {
    const file = path.join(directory, LAST_WRITE_FILE);
    if (!fs.existsSync(file)) return undefined;
    const line = fs.readFileSync(file, "utf8").trim();
    // Format 1 kept the first number alone.
    const numbers = /^\d+$/.test(line) ? `${line} 0` : presentFormat.contentOf(LAST_WRITE_FILE, line);
    const [batch, syncedBatch] = numbers?.trim().split(" ").map(Number) ?? [];
    return batch === undefined ? undefined : { batch, syncedBatch: syncedBatch! };
  }

  /** It is not synced: one that is behind after a power cut does no harm. */
  write({ batch, syncedBatch }: LastWrite): void {
    fs.writeSync(
      this.descriptor,
      `${seal(LAST_WRITE_FILE, ` ${batch} ${syncedBatch}`).padEnd(LINE_LENGTH)}\n`,
      0,
    );
  }

  close(): void {
    fs.closeSync(this.descriptor);
  }
}
