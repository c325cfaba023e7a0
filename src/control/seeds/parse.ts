// JSON is YAML too, so one parser reads both, and leaves every text and number as it was typed.
import yaml from "js-yaml";

const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;
const MAX_DEPTH = 100;
const MAX_ALIASED_VALUES = 1_000_000;

/** A number that JavaScript would write differently, such as 1.10 or a 20-digit id. */
class NumberAsTyped {
  readonly [Symbol.toStringTag] = "NumberAsTyped";
  constructor(private readonly source: string) {}
  toString(): string {
    return this.source;
  }
}

const scalar = (
  name: string,
  resolve: (text: string) => boolean,
  construct: (text: string) => unknown,
): yaml.Type => new yaml.Type(`tag:yaml.org,2002:${name}`, { kind: "scalar", resolve, construct });

/** Only what JSON would take for a number, a boolean or null is one. 007, no and 2026-01-01 stay text. */
const SCHEMA = yaml.FAILSAFE_SCHEMA.extend({
  implicit: [
    scalar(
      "null",
      (text) => text === "null",
      () => null,
    ),
    scalar(
      "bool",
      (text) => text === "true" || text === "false",
      (text) => text === "true",
    ),
    scalar(
      "float",
      (text) => JSON_NUMBER.test(text),
      (text) => (String(Number(text)) === text ? Number(text) : new NumberAsTyped(text)),
    ),
    scalar(
      "merge",
      (text) => text === "<<",
      (text) => text,
    ),
  ],
});

export function parseAsTyped(source: string): object {
  const parsed = yaml.load(source, { schema: SCHEMA });
  if (!isMapping(parsed))
    throw new Error('it must be a JSON or YAML object, such as { "queues": { "orders": {} } }.');
  return new Flattener(source.length + MAX_ALIASED_VALUES).plain(parsed, 0) as object;
}

function isMapping(value: unknown): value is Record<string, unknown> {
  return (
    typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof NumberAsTyped)
  );
}

/** Turns a parsed file into plain JSON. Aliases can make a small file endless, so the work is counted. */
class Flattener {
  constructor(private valuesLeft: number) {}

  plain(value: unknown, depth: number, isListItem = false): unknown {
    this.count(depth);
    if (Array.isArray(value)) return value.map((item) => this.plain(item, depth + 1, true));
    if (!isMapping(value)) return value instanceof NumberAsTyped ? String(value) : value;
    // A message's "json" is written out here, while its numbers are still as they were typed.
    const isJsonMessage = isListItem && !("text" in value);
    const entries = Object.entries(value).map(([key, field]) =>
      isJsonMessage && key === "json"
        ? ["text", this.json(field, depth + 1)]
        : [key, this.plain(field, depth + 1)],
    );
    return Object.fromEntries(entries);
  }

  private json(value: unknown, depth: number): string {
    this.count(depth);
    if (Array.isArray(value)) return `[${value.map((item) => this.json(item, depth + 1)).join()}]`;
    if (!isMapping(value)) return value instanceof NumberAsTyped ? String(value) : JSON.stringify(value);
    return `{${Object.entries(value)
      .map(([key, field]) => `${JSON.stringify(key)}:${this.json(field, depth + 1)}`)
      .join()}}`;
  }

  private count(depth: number): void {
    if (depth > MAX_DEPTH) throw new Error(`it is nested more than ${MAX_DEPTH} deep.`);
    if (--this.valuesLeft < 0)
      throw new Error(`its aliases stand for more than ${MAX_ALIASED_VALUES} values.`);
  }
}
