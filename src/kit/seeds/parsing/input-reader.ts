import type { MemoryReservation } from "../../../engine/budget";
import { inOneGo, WorkSlicer, type Slices } from "../../../util/slices";
import { MIB } from "../../../util/units";
import { invalid } from "../../../util/control-error";
import { QUEUE_PATH } from "../sections";
import type { NewMessage } from "../schemas";
import { JsonScanner } from "./json-scanner";

// Upper estimates of what each thing takes from parsing to the answer, besides what is stored.
const VALUE_BYTES = 80;
const KEY_BYTES = 250;
const CHARACTER_BYTES = 3;
/** Its draft, and the event of its arrival. */
const MESSAGE_BYTES = 600;

const BYTES_PER_UNIT = 2000;
/** No protocol takes a longer message. */
const MAX_JSON_LENGTH = MIB;
const MESSAGES_PATH = new RegExp(String.raw`^(${QUEUE_PATH}(\[\d+\])?\.)?messages$`);

export interface MessageInList {
  /** The path of its list, such as queues.orders.messages. */
  listPath: string;
  message: NewMessage;
}

/** Reads a seed or a request, and reserves memory for each value before it builds the next. It checks no schema. */
export class InputReader {
  private readonly scanner: JsonScanner;
  private readonly slicer = new WorkSlicer();
  private unpacedBytes = 0;
  private messageBytes = 0;
  private jsonLength = 0;

  /** With `numbersMayBeText`, a number that JavaScript would write differently, such as 1.10, is read as text. */
  constructor(
    json: Iterator<string>,
    private readonly memory: MemoryReservation,
    private readonly numbersMayBeText = true,
  ) {
    this.scanner = new JsonScanner(json);
  }

  readAll(): Slices<object> {
    return this.read(false) as Slices<object>;
  }

  /** Gives the messages one at a time, and then returns the rest, with its lists of messages empty. */
  *stream(): Generator<MessageInList, object> {
    for (const reading = this.read(true); ;) {
      const next = reading.next();
      if (next.done) return next.value;
      if (next.value) yield next.value;
    }
  }

  private *read(isStreaming: boolean): Generator<MessageInList | void, object> {
    const isObject = this.scanner.peek() === "{";
    const input = yield* this.walk("", isStreaming);
    this.scanner.end();
    if (!isObject) throw invalid("", "it must be a JSON object.");
    return input as object;
  }

  private *walk(path: string, isStreaming: boolean): Generator<MessageInList | void, unknown> {
    if (this.hasDoneSlice()) yield;
    const opener = this.scanner.peek();
    if (opener !== "{" && opener !== "[") return this.scalar();
    this.take(VALUE_BYTES);
    if (opener === "{") {
      const entries: [string, unknown][] = [];
      for (const key of this.keys())
        entries.push([key, yield* this.walk(path ? `${path}.${key}` : key, isStreaming)]);
      return Object.fromEntries(entries);
    }
    const items: unknown[] = [];
    const hasMessages = MESSAGES_PATH.test(path);
    for (const index of this.scanner.indexes()) {
      const itemPath = `${path}[${index}]`;
      if (this.hasDoneSlice()) yield;
      if (!hasMessages) items.push(yield* this.walk(itemPath, isStreaming));
      else if (!isStreaming) items.push(this.message(itemPath));
      else {
        yield { listPath: path, message: this.message(itemPath) };
        this.memory.add(-this.messageBytes);
      }
    }
    return items;
  }

  private message(path: string): NewMessage {
    this.messageBytes = 0;
    this.take(MESSAGE_BYTES);
    if (this.scanner.peek() !== "{") return this.field(path) as NewMessage;
    const fields = new Map<string, unknown>();
    for (const key of this.keys()) {
      if (key === "json") fields.set(key, this.jsonText(path));
      else if (key === "dequeueCount" && /\d/.test(this.scanner.peek()))
        fields.set(key, Number(this.scanner.literal()));
      else fields.set(key, this.field(path));
    }
    if (fields.has("json") && !fields.has("text")) {
      fields.set("text", fields.get("json"));
      fields.delete("json");
    }
    return Object.fromEntries(fields);
  }

  private field(path: string): unknown {
    return "{[".includes(this.scanner.peek())
      ? inOneGo(this.walk(path, false) as Slices<unknown>)
      : this.scalar();
  }

  private scalar(): unknown {
    this.take(VALUE_BYTES);
    if (this.scanner.peek() === '"') return this.paidFor(this.scanner.string());
    const literal = this.scanner.literal();
    const value: unknown = JSON.parse(literal);
    return this.numbersMayBeText && String(value) !== literal ? this.paidFor(literal) : value;
  }

  /** A message's "json" goes straight to text, so its numbers stay as typed and its objects are never built. */
  private jsonText(path: string): string {
    this.jsonLength = 0;
    return this.paidFor(this.compactJson(path));
  }

  private compactJson(path: string): string {
    const { scanner } = this;
    const counted = (text: string): string => {
      this.jsonLength += text.length;
      if (this.jsonLength <= MAX_JSON_LENGTH) return text;
      throw invalid(`${path}.json`, `it has more than ${MAX_JSON_LENGTH} bytes, which no message can hold.`);
    };
    const opener = scanner.peek();
    if (opener === '"') return counted(JSON.stringify(scanner.string()));
    if (opener !== "{" && opener !== "[") return counted(scanner.literal());
    const closer = counted(opener === "{" ? "}" : "]");
    const members = Array.from<string | number, string>(
      opener === "{" ? scanner.keys() : scanner.indexes(),
      (key) => {
        const label = typeof key === "string" ? `${JSON.stringify(key)}:` : "";
        this.jsonLength++;
        return counted(label) + this.compactJson(path);
      },
    );
    return [opener, members.join(), closer].join("");
  }

  private *keys(): Generator<string> {
    for (const key of this.scanner.keys()) {
      this.take(KEY_BYTES);
      yield this.paidFor(key);
    }
  }

  private paidFor(text: string): string {
    this.take(text.length * CHARACTER_BYTES);
    return text;
  }

  private take(bytes: number): void {
    this.memory.take(bytes);
    this.messageBytes += bytes;
    this.unpacedBytes += bytes;
  }

  /** The memory that it has taken is a fair measure of the work. */
  private hasDoneSlice(): boolean {
    const units = this.unpacedBytes / BYTES_PER_UNIT;
    this.unpacedBytes = 0;
    return this.slicer.spend(units);
  }
}
