// YAML is turned into JSON text, so that one reader serves both and an alias is never expanded in memory.
import yaml from "js-yaml";
import type { MemoryReservation } from "../../../engine/budget";
import { invalid } from "../../../util/control-error";
import { QUEUE_PATH } from "../sections";
import { JSON_LITERAL, MAX_DEPTH } from "./json-scanner";
import { LikelyTypo, typoMarker } from "./yaml-typos";

const MAX_ALIASED_VALUES = 1_000_000;
const NODE_BYTES = 100;
/** The parser joins a text from one piece for each line and escape. */
const TEXT_PIECE_BYTES = 64;

const BOOLEAN = /^(true|True|TRUE|false|False|FALSE)$/;
const NULL = /^(null|Null|NULL|~)$/;
const OLD_BOOLEAN = /^(yes|no|on|off)$/i;
const QUEUE = new RegExp(`^${QUEUE_PATH}$`);
/** Where true, false and null are values. Anywhere else they are text. */
const TYPED_PLACE = /\.messages\[\d+\]\.(base64$|json($|[.[]))/;

/** An unquoted scalar whose meaning depends on where it is in the seed. */
class UnquotedScalar {
  readonly [Symbol.toStringTag] = "Unquoted";
  constructor(private readonly source: string) {}
  toString(): string {
    return this.source;
  }
}

const SCHEMA = yaml.FAILSAFE_SCHEMA.extend({
  implicit: [
    new yaml.Type("tag:yaml.org,2002:merge", { kind: "scalar", resolve: (text) => text === "<<" }),
    ...["null", "bool", "float"].map(
      (name) =>
        new yaml.Type(`tag:yaml.org,2002:${name}`, {
          kind: "scalar",
          resolve: (text: string) =>
            [JSON_LITERAL, BOOLEAN, NULL, OLD_BOOLEAN].some((form) => form.test(text)),
          construct: (text: string) => new UnquotedScalar(text),
        }),
    ),
  ],
});

/** Parses it once. The result gives the JSON as often as it is called. */
export function yamlAsJson(source: string, memory: MemoryReservation): () => Generator<string> {
  const root = load(source, memory);
  if (!isCollection(root) || Array.isArray(root))
    throw invalid("", 'it must be a JSON or YAML object, such as { "queues": { "orders": {} } }.');
  return () => new JsonWriter(source.length + MAX_ALIASED_VALUES).write(root, "", 0);
}

function load(source: string, memory: MemoryReservation): unknown {
  for (const breaks = /\r\n?|[\\\n']/g; breaks.test(source);) memory.take(TEXT_PIECE_BYTES);
  const markSlips = typoMarker();
  try {
    return yaml.load(source, {
      schema: SCHEMA,
      listener: (event, state) => {
        if (event === "open") memory.take(NODE_BYTES);
        markSlips(event, state);
      },
    });
  } catch (error) {
    if (!(error instanceof yaml.YAMLException)) throw error;
    const { mark, reason } = error;
    throw invalid(mark ? `line ${mark.line + 1}, column ${mark.column + 1}` : "", `${reason}.`);
  }
}

function isCollection(value: unknown): value is object {
  return (
    typeof value === "object" &&
    value !== null &&
    !(value instanceof UnquotedScalar || value instanceof LikelyTypo)
  );
}

/** Aliases can make a small file endless, so the work is counted. */
class JsonWriter {
  constructor(private valuesLeft: number) {}

  *write(value: unknown, path: string, depth: number): Generator<string, void, void> {
    if (depth > MAX_DEPTH) throw invalid("", `it is nested more than ${MAX_DEPTH} deep.`);
    if (--this.valuesLeft < 0)
      throw invalid("", `its aliases stand for more than ${MAX_ALIASED_VALUES} values.`);
    if (value instanceof LikelyTypo) {
      if (value.isWrongAt(path)) throw invalid(path, value.problem);
      return yield* this.write(value.value, path, depth);
    }
    if (!isCollection(value))
      return yield value instanceof UnquotedScalar ? meaningOf(String(value), path) : JSON.stringify(value);
    const isList = Array.isArray(value);
    let separator = "";
    yield isList ? "[" : "{";
    for (const [key, member] of isList ? value.entries() : Object.entries(value)) {
      yield isList ? separator : `${separator}${JSON.stringify(key)}:`;
      yield* this.write(member, isList ? `${path}[${key}]` : `${path}${path && "."}${key}`, depth + 1);
      separator = ",";
    }
    yield isList ? "]" : "}";
  }
}

function meaningOf(word: string, path: string): string {
  const isTyped = TYPED_PLACE.test(path);
  if (NULL.test(word)) return isTyped || QUEUE.test(path) ? "null" : JSON.stringify(word);
  if (isTyped && BOOLEAN.test(word)) return word.toLowerCase();
  if (isTyped && OLD_BOOLEAN.test(word))
    throw invalid(
      path,
      `${word} is a boolean in YAML 1.1 and text in 1.2. Write true or false, or put text in quotes.`,
    );
  return JSON_LITERAL.test(word) ? word : JSON.stringify(word);
}
