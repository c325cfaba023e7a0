import { type OutputUnit, type Schema as JsonSchema, validate } from "@cfworker/json-schema";
import { shorten } from "../log";
import { inOneGo, WorkSlicer, type Slices } from "../slices";
import { invalid } from "../control-error";

export interface Mismatch {
  /** A path into the value, such as queues.orders.messages[2].delay. */
  place: string;
  problem: string;
  /** If it is a field that does not exist: those that do. */
  fields?: string[];
}

/** A shape without those of its members, by the whole shape. */
const outlines = new WeakMap<JsonSchema, JsonSchema>();
const VALUE_UNITS = 0.2;
/** No queue has a longer name. */
const MAX_NAME_LENGTH = 255;
const LONE_SURROGATE = /\p{Cs}/u;

/** Throws an error that names the first place where `value` does not fit. */
export function checkSchema(value: unknown, shape: JsonSchema): void {
  inOneGo(checkSchemaInSlices(value, shape));
}

export function* checkSchemaInSlices(value: unknown, shape: JsonSchema): Slices<void> {
  const mismatch = yield* search(value, shape);
  if (mismatch) throw invalid(mismatch.place, mismatch.problem);
}

export function findMismatch(value: unknown, shape: JsonSchema): Mismatch | undefined {
  return inOneGo(search(value, shape));
}

function* search(value: unknown, shape: JsonSchema): Slices<Mismatch | undefined> {
  const mismatch = ownMismatch(value, shape) ?? (yield* searchMembers(value, shape, new WorkSlicer()));
  return mismatch && { ...mismatch, place: mismatch.place.replace(/^\./, "") };
}

/** The validator is given one value at a time, since it cannot be interrupted. */
function* searchMembers(value: unknown, shape: JsonSchema, slicer: WorkSlicer): Slices<Mismatch | undefined> {
  if (typeof value !== "object" || value === null) return undefined;
  const isList = Array.isArray(value);
  const { items, properties = {}, additionalProperties } = shape;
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
        place: (isList ? `[${key}]` : `.${shorten(String(key), MAX_NAME_LENGTH)}`) + mismatch.place,
      };
    if (slicer.spend(VALUE_UNITS)) yield;
  }
  return undefined;
}

function ownMismatch(value: unknown, shape: JsonSchema): Mismatch | undefined {
  let outline = outlines.get(shape);
  if (!outline) {
    outline = { ...shape, items: undefined, properties: undefined, additionalProperties: undefined };
    outlines.set(shape, outline);
  }
  // Shapes have no references, so the validator needs no table of them.
  const error = validate(value, outline, "2020-12", {}).errors.at(-1);
  // A field may only be missing because it is misspelt, which the search of the members will say.
  if (error?.keyword === "required" && hasUnknownField(value as object, shape)) return undefined;
  return error && { place: "", problem: explain(error, shape) };
}

function hasUnknownField(value: object, { properties = {}, additionalProperties }: JsonSchema): boolean {
  return additionalProperties === false && Object.keys(value).some((key) => !Object.hasOwn(properties, key));
}

function noSuchField(fields: string[]): Mismatch {
  return { place: "", problem: `there is no such field. The fields are ${fields.join(", ")}.`, fields };
}

function explain({ keyword, error }: OutputUnit, shape: JsonSchema): string {
  if (keyword === "enum") return `it must be one of ${shape.enum!.join(", ")}.`;
  if (shape.title && keyword !== "required") return `it must be ${shape.title as string}.`;
  return keyword === "type"
    ? `it must be of type ${[shape.type].flat()[0]}.`
    : error.replace(/^Instance/, "it");
}
