import { printable } from "../support/log";
import { plural } from "../support/plural";
import { realNow } from "../support/real-time";

type Cell = string | number | undefined;

/** Numbers go to the right. Nothing that a client sent can drive the terminal. */
export function table(header: string[], rows: Cell[][]): string {
  const texts = [header, ...rows].map((row) =>
    row.map((cell) => (typeof cell === "number" ? cell.toLocaleString("en-US") : printable(cell ?? ""))),
  );
  const widths = header.map((_, column) =>
    texts.reduce((widest, row) => Math.max(widest, row[column]!.length), 0),
  );
  const pad = (text: string, column: number): string =>
    typeof rows[0]?.[column] === "number" ? text.padStart(widths[column]!) : text.padEnd(widths[column]!);
  return texts.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}

export function messagesOutOf(done: number, total: number): string {
  return `${done.toLocaleString("en-US")} of ${plural(total, "message")}`;
}

/** Reports on standard error, and only once the work has turned out to be long. */
export class Progress {
  private shownAt = realNow();
  private isOnScreen = false;

  show(line: string): void {
    const { isTTY } = process.stderr;
    if (realNow() - this.shownAt < (isTTY ? 200 : 2000)) return;
    this.shownAt = realNow();
    this.isOnScreen = isTTY;
    process.stderr.write(isTTY ? `\r${line}\x1b[K` : `${line}\n`);
  }

  finish(): void {
    if (this.isOnScreen) process.stderr.write("\r\x1b[K");
  }
}

export class MessageProgress extends Progress {
  constructor(
    private readonly verb: string,
    private readonly total: number,
  ) {
    super();
  }

  update(done: number): void {
    this.show(`${this.verb} ${messagesOutOf(done, this.total)}`);
  }
}

export function printableLines(text: string): string {
  return text.split(/\r?\n/).map(printable).join("\n");
}
