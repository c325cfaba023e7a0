import { isUtf8 } from "node:buffer";
import { type Fields, isFields, parseObject } from "../../util/json";
import { badRequest, IronError } from "./errors";
import { MAX_BYTES, MAX_ENTRIES, RANGES } from "./limits";

/** Reads a request's fields. Unknown ones are ignored, and null is the same as none. No refusal quotes a value. */
export class RequestFields {
  /** `path` is where these fields are in the request, with a dot at its end. */
  constructor(
    readonly fields: Fields,
    private readonly path = "",
  ) {}

  static ofBody(body: Buffer): RequestFields {
    const text = textOf(body).trim();
    // PHP writes an empty object as a list, and Go writes no value as null.
    const fields = text === "" || text === "[]" || text === "null" ? {} : parseObject(text);
    if (!fields) throw badRequest("The request body is not a valid JSON object.");
    return new RequestFields(fields);
  }

  static ofQuery(query: URLSearchParams): RequestFields {
    const typed = [...query].map(([name, text]): [string, unknown] => [
      name,
      name in RANGES && /^\d*$/.test(text) ? Number(text) : text,
    ]);
    return new RequestFields(Object.fromEntries(typed));
  }

  refuse(name: string, problem: string): never {
    throw badRequest(`${this.path}${name} ${problem}.`);
  }

  missing(name: string): never {
    throw new IronError("MissingField", `${this.path}${name} is required.`);
  }

  text(name: string): string | undefined {
    const value = this.fields[name] ?? undefined;
    return value === undefined || typeof value === "string" ? value : this.refuse(name, "must be a string");
  }

  /** Go sends an empty string for "not set". */
  filled(name: string): string | undefined {
    return this.text(name) || undefined;
  }

  /** Of a queue or a subscriber. It may be empty. */
  name(name: string): string | undefined {
    const value = this.text(name);
    if (value) checkName(value, this.path + name);
    return value;
  }

  /** Go sends 0 for "not set". */
  integer(name: keyof typeof RANGES): number | undefined {
    const { min, max } = RANGES[name];
    const value = this.fields[name] ?? undefined;
    if (value === undefined || (value === 0 && min > 0)) return undefined;
    if (typeof value === "number" && Number.isInteger(value) && value >= min && value <= max) return value;
    return this.refuse(name, `must be a whole number from ${min} to ${max}`);
  }

  flag(name: string): boolean {
    const value = this.fields[name] ?? false;
    return typeof value === "boolean" ? value : this.refuse(name, "must be true or false");
  }

  object(name: string): RequestFields | undefined {
    const value = this.fields[name] ?? undefined;
    if (value === undefined) return undefined;
    return this.nested(name, Array.isArray(value) && value.length === 0 ? {} : value);
  }

  /** With `shortFor`, a string stands for an object with only that field. */
  list(name: "messages" | "ids" | "subscribers", shortFor?: string): RequestFields[] | undefined {
    const value = this.fields[name] ?? undefined;
    if (value === undefined) return undefined;
    if (!Array.isArray(value)) return this.refuse(name, "must be a list");
    if (value.length > MAX_ENTRIES[name]) this.refuse(name, `may have at most ${MAX_ENTRIES[name]} entries`);
    return value.map((entry: unknown, index) =>
      this.nested(`${name}[${index}]`, shortFor && typeof entry === "string" ? { [shortFor]: entry } : entry),
    );
  }

  private nested(name: string, value: unknown): RequestFields {
    return isFields(value)
      ? new RequestFields(value, `${this.path}${name}.`)
      : this.refuse(name, "must be an object");
  }
}

export function textOf(body: Buffer): string {
  if (!isUtf8(body)) throw badRequest("The request body is not valid UTF-8.");
  return body.toString();
}

export function checkName(name: string, what = "A queue's name"): void {
  if (name === "" || Buffer.byteLength(name) > MAX_BYTES.name || /[\p{Cc}\p{Cs}]/u.test(name))
    throw badRequest(`${what} must be 1 to ${MAX_BYTES.name} bytes, without control characters.`);
}
