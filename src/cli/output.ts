import { printable } from "../util/log";
import { grouped, plural } from "../util/plural";
import { realNow } from "../util/real-time";

type TableCell = string | number | undefined;

/** Numbers go to the right. Nothing that a client sent can drive the terminal. */
export function table(header: string[], rows: TableCell[][]): string {
  const texts = [header, ...rows].map((row) =>
    row.map((cell) => (typeof cell === "number" ? grouped(cell) : printable(cell ?? ""))),
  );
  const widths = header.map((_, column) =>
    texts.reduce((widest, row) => Math.max(widest, row[column]!.length), 0),
  );
  const isNumeric = header.map((_, column) => rows.some((row) => typeof row[column] === "number"));
  const pad = (text: string, column: number): string =>
    isNumeric[column] ? text.padStart(widths[column]!) : text.padEnd(widths[column]!);
  return texts.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}

/** A row for each item. A column in which no item has a value is left out. */
export function tableOf<Item>(items: Item[], columns: Record<string, (item: Item) => TableCell>): string {
  const used = Object.entries(columns).filter(([, cellOf]) =>
    items.some((item) => cellOf(item) !== undefined),
  );
  return table(
    used.map(([heading]) => heading),
    items.map((item) => used.map(([, cellOf]) => cellOf(item))),
  );
}

/** As one word of a POSIX shell. */
export function shellWord(text: string): string {
  return /^[\w./:@%+=,-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

export function messagesOutOf(done: number, total: number): string {
  return `${grouped(done)} of ${plural(total, "message")}`;
}

/** Reports on standard error, and only once the work has turned out to be long. */
export class ProgressReporter {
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

export class MessageProgress extends ProgressReporter {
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
