import { type OutputUnit, type Schema, validate } from "@cfworker/json-schema";
import { shorten } from "../support/log";
import { invalid } from "./errors";

export interface Mismatch {
  /** A path into the value, such as queues.orders.messages[2].delay. */
  place: string;
  problem: string;
  /** If it is a field that does not exist: those that do. */
  fields?: string[];
}

/** Throws an error that names the first place where `value` does not fit. */
export function checkShape(value: unknown, shape: Schema): void {
  const mismatch = findMismatch(value, shape);
  if (mismatch) throw invalid(mismatch.place, mismatch.problem);
}

export function findMismatch(value: unknown, shape: Schema): Mismatch | undefined {
  const error = lastError(value, shape);
  if (!error) return undefined;
  let place = "";
  let parent = shape;
  let found = shape;
  for (const escaped of error.instanceLocation.split("/").slice(1)) {
    const step = decodeURI(escaped).replaceAll("~1", "/").replaceAll("~0", "~");
    const isList = Array.isArray(value);
    value = (value as Record<string, unknown>)[step];
    parent = found;
    place += isList ? `[${step}]` : `${place && "."}${shorten(step, 100)}`;
    const declared = Object.hasOwn(parent.properties ?? {}, step) ? parent.properties![step] : undefined;
    found = (isList ? parent.items : (declared ?? parent.additionalProperties)) as Schema;
  }
  if (error.keyword !== "false") return { place, problem: explain(error, found) };
  const fields = Object.keys(parent.properties ?? {});
  return { place, problem: `there is no such field. The fields are ${fields.join(", ")}.`, fields };
}

function lastError(value: unknown, shape: Schema): OutputUnit | undefined {
  try {
    // Shapes have no references, so the validator needs no table of them.
    return validate(value, shape, "2020-12", {}).errors.at(-1);
  } catch (error) {
    // It percent-encodes each name that it passes.
    throw (error as Error).name === "URIError" ? invalid("", "A name is not valid Unicode.") : error;
  }
}

function explain({ keyword, error }: OutputUnit, shape: Schema): string {
  if (keyword === "enum") return `it must be one of ${shape.enum!.join(", ")}.`;
  if (shape.title && keyword !== "required") return `it must be ${shape.title as string}.`;
  return keyword === "type"
    ? `it must be of type ${[shape.type].flat()[0]}.`
    : error.replace(/^Instance/, "it");
}
