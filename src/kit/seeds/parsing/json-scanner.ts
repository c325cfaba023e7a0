import { shorten } from "../../../util/log";
import { MIB } from "../../../util/units";
import { type ControlError, invalid } from "../../../util/control-error";

export const MAX_DEPTH = 100;
export const JSON_LITERAL = /^(true|false|null|-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?)$/;
const MAX_TOKEN_LENGTH = 16 * MIB;
const WORD = /[^\s,:[\]{}"]*/y;
const LONGEST_WORD = 4096;

/** Steps through JSON that comes in chunks. Unlike JSON.parse it keeps numbers as typed, and refuses repeated keys. */
export class JsonScanner {
  private text = "";
  private position = 0;
  private line = 1;
  private lineStart = 0;
  /** The position after the last CR, where an LF ends no further line. */
  private afterReturn = -1;
  private depth = 0;

  constructor(private readonly chunks: Iterator<string>) {}

  /** The next character that is not white space, or "" at the end. */
  peek(): string {
    while (this.position < this.text.length || this.readMore()) {
      const character = this.text[this.position]!;
      if (!" \t\r\n".includes(character)) return character;
      this.position++;
      if (character !== "\n" && character !== "\r") continue;
      if (character === "\r" || this.afterReturn !== this.position - 1) this.line++;
      if (character === "\r") this.afterReturn = this.position;
      this.lineStart = this.position;
    }
    return "";
  }

  /** The caller reads a value after each. */
  *keys(): Generator<string> {
    const seen = new Set<string>();
    for (let hasMore = this.open("}"); hasMore; hasMore = this.next("}")) {
      if (this.peek() !== '"') throw this.unexpected("a key in double quotes");
      const start = this.column;
      const key = this.string();
      if (seen.has(key)) throw this.error(`the key "${shorten(key, 40)}" is there twice.`, start);
      seen.add(key);
      if (this.peek() !== ":") throw this.unexpected('":"');
      this.position++;
      yield key;
    }
  }

  /** The caller reads a value after each. */
  *indexes(): Generator<number> {
    let index = 0;
    for (let hasMore = this.open("]"); hasMore; hasMore = this.next("]")) yield index++;
  }

  string(): string {
    const length = this.lengthOfString();
    const source = this.text.slice(this.position, this.position + length);
    try {
      const value = JSON.parse(source) as string;
      this.position += length;
      return value;
    } catch {
      throw this.error(
        "this string has a line break, a control character or a backslash that is not escaped, or is not closed.",
      );
    }
  }

  /** A number, true, false or null, as it was typed. */
  literal(): string {
    const word = this.word();
    if (word.length >= LONGEST_WORD || !JSON_LITERAL.test(word)) throw this.unexpected("a value");
    this.position += word.length;
    return word;
  }

  end(): void {
    if (this.peek() !== "") throw this.unexpected("the end");
  }

  private get column(): number {
    return this.position - this.lineStart + 1;
  }

  private open(closer: string): boolean {
    if (++this.depth > MAX_DEPTH) throw this.error(`it is nested more than ${MAX_DEPTH} deep.`);
    this.position++;
    return !this.close(closer);
  }

  private close(closer: string): boolean {
    if (this.peek() !== closer) return false;
    this.position++;
    this.depth--;
    return true;
  }

  private next(closer: string): boolean {
    if (this.close(closer)) return false;
    if (this.peek() !== ",") throw this.unexpected(`"," or "${closer}"`);
    this.position++;
    if (this.peek() === closer) throw this.error(`JSON allows no comma before "${closer}".`);
    return true;
  }

  private word(): string {
    while (this.text.length - this.position < LONGEST_WORD) if (!this.readMore()) break;
    WORD.lastIndex = this.position;
    return WORD.exec(this.text)![0];
  }

  private lengthOfString(): number {
    for (let length = 1; length <= MAX_TOKEN_LENGTH;) {
      const quote = this.text.indexOf('"', this.position + length);
      length = (quote < 0 ? this.text.length : quote + 1) - this.position;
      if (quote < 0 && !this.readMore()) throw this.error("this string is not closed.");
      if (quote >= 0 && !this.isEscaped(quote)) return length;
    }
    throw this.error(`this string is longer than ${MAX_TOKEN_LENGTH / MIB} MiB.`);
  }

  private isEscaped(index: number): boolean {
    let backslashes = 0;
    while (this.text[index - backslashes - 1] === "\\") backslashes++;
    return backslashes % 2 === 1;
  }

  private readMore(): boolean {
    for (let chunk = this.chunks.next(); !chunk.done; chunk = this.chunks.next()) {
      if (chunk.value === "") continue;
      this.text = this.text.slice(this.position) + chunk.value;
      this.lineStart -= this.position;
      this.afterReturn -= this.position;
      this.position = 0;
      return true;
    }
    return false;
  }

  private unexpected(wanted: string): ControlError {
    const found = this.word() || this.peek();
    if (/^(\/[/*]|#)/.test(found)) return this.error("JSON has no comments.");
    const shown = found === "" ? "the end" : JSON.stringify(shorten(found, 40));
    const hint =
      /^(true|false|null)$/i.test(found) && !JSON_LITERAL.test(found) ? " Write it in lower case." : "";
    return this.error(`JSON needs ${wanted} here, not ${shown}.${hint}`);
  }

  private error(problem: string, column = this.column): ControlError {
    return invalid(`line ${this.line}, column ${column}`, problem);
  }
}
