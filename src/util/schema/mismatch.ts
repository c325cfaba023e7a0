import { type OutputUnit, type Schema as JsonSchema, validate } from "@cfworker/json-schema";
import { shorten } from "../log";
import { inOneGo, WorkSlicer, type Slices } from "../slices";
import { invalid } from "../control-error";

export interface Mismatch {
  /** A path into the value, such as queues.orders.messages[2].delay. */
  path: string;
  problem: string;
  /** The problem without its subject, such as "must be true or false.", where it can be put so. */
  requirement?: string;
  /** If it is a field that does not exist: those that do. */
  fields?: string[];
}

/** A schema without those of its members, by the whole schema. */
const outlines = new WeakMap<JsonSchema, JsonSchema>();
const VALUE_UNITS = 0.2;
/** No queue has a longer name. */
const MAX_NAME_LENGTH = 255;
const LONE_SURROGATE = /\p{Cs}/u;

/** Throws an error that names the first path at which `value` does not fit. */
export function checkSchema(value: unknown, schema: JsonSchema): void {
  inOneGo(checkSchemaInSlices(value, schema));
}

export function* checkSchemaInSlices(value: unknown, schema: JsonSchema): Slices<void> {
  const mismatch = yield* search(value, schema);
  if (mismatch) throw invalid(mismatch.path, mismatch.problem);
}

export function findMismatch(value: unknown, schema: JsonSchema): Mismatch | undefined {
  return inOneGo(search(value, schema));
}

function* search(value: unknown, schema: JsonSchema): Slices<Mismatch | undefined> {
  const mismatch = ownMismatch(value, schema) ?? (yield* searchMembers(value, schema, new WorkSlicer()));
  return mismatch && { ...mismatch, path: mismatch.path.replace(/^\./, "") };
}

/** The validator is given one value at a time, since it cannot be interrupted. */
function* searchMembers(
  value: unknown,
  schema: JsonSchema,
  slicer: WorkSlicer,
): Slices<Mismatch | undefined> {
  if (typeof value !== "object" || value === null) return undefined;
  const isList = Array.isArray(value);
  const { items, properties = {}, additionalProperties } = schema;
  if ((isList ? items : additionalProperties) === undefined) return undefined;
  for (const [key, member] of isList ? value.entries() : Object.entries(value)) {
    if (typeof key === "string" && LONE_SURROGATE.test(key))
      throw invalid("", "A name is not valid Unicode.");
    const declared = !isList && Object.hasOwn(properties, key) ? properties[key] : undefined;
    const wanted = (isList ? items : (declared ?? additionalProperties)) as JsonSchema | false;
    let mismatch = wanted ? ownMismatch(member, wanted) : noSuchField(Object.keys(properties));
    if (wanted && typeof member === "object") mismatch ??= yield* searchMembers(member, wanted, slicer);
    if (mismatch)
      return {
        ...mismatch,
        path: (isList ? `[${key}]` : `.${shorten(String(key), MAX_NAME_LENGTH)}`) + mismatch.path,
      };
    if (slicer.spend(VALUE_UNITS)) yield;
  }
  return undefined;
}

function ownMismatch(value: unknown, schema: JsonSchema): Mismatch | undefined {
  let outline = outlines.get(schema);
  if (!outline) {
    outline = { ...schema, items: undefined, properties: undefined, additionalProperties: undefined };
    outlines.set(schema, outline);
  }
  // Schemas have no references, so the validator needs no table of them.
  const error = validate(value, outline, "2020-12", {}).errors.at(-1);
  // A field may only be missing because it is misspelt, which the search of the members will say.
  if (error?.keyword === "required" && hasUnknownField(value as object, schema)) return undefined;
  return error && explain(error, schema);
}

function hasUnknownField(value: object, { properties = {}, additionalProperties }: JsonSchema): boolean {
  return additionalProperties === false && Object.keys(value).some((key) => !Object.hasOwn(properties, key));
}

function noSuchField(fields: string[]): Mismatch {
  return { path: "", problem: `there is no such field. The fields are ${fields.join(", ")}.`, fields };
}

function explain({ keyword, error }: OutputUnit, schema: JsonSchema): Mismatch {
  const failing = (requirement: string): Mismatch => ({
    path: "",
    problem: `it ${requirement}`,
    requirement,
  });
  if (keyword === "enum") return failing(`must be one of ${schema.enum!.join(", ")}.`);
  if (schema.title && keyword !== "required") return failing(`must be ${schema.title as string}.`);
  if (keyword === "type") return failing(`must be of type ${[schema.type].flat()[0]}.`);
  // The validator calls the value "Instance".
  return error.startsWith("Instance ")
    ? failing(error.replace("Instance ", ""))
    : { path: "", problem: error };
}
