import { type OutputUnit, type Schema, validate } from "@cfworker/json-schema";
import type { SendOptions } from "../engine/message";
import { formatDuration, toMilliseconds } from "../support/duration";
import { shorten } from "../support/log";
import { DAY } from "../support/units";
import { invalid } from "./errors";

/** A hundred years. */
const MAX_DURATION_MS = 36_500 * DAY;

/** Throws an error that names the first place where `value` does not fit. */
export function checkShape(value: unknown, schema: Schema): void {
  const error = lastError(value, schema);
  if (!error) return;
  const steps = (pointer: string): string[] =>
    pointer
      .split("/")
      .slice(1)
      .map((step) => decodeURI(step).replaceAll("~1", "/").replaceAll("~0", "~"));
  let [place, parent, found] = ["", schema, schema];
  let container = value;
  for (const step of steps(error.instanceLocation)) {
    const isList = Array.isArray(container);
    container = (container as Record<string, unknown>)[step];
    parent = found;
    place += isList ? `[${step}]` : `${place && "."}${shorten(step, 100)}`;
    const declared =
      parent.properties && Object.hasOwn(parent.properties, step) ? parent.properties[step] : undefined;
    found = (isList ? parent.items : (declared ?? parent.additionalProperties)) as Schema;
  }
  throw invalid(place, explain(error.keyword, found, parent) ?? error.error.replace(/^Instance/, "it"));
}

function lastError(value: unknown, schema: Schema): OutputUnit | undefined {
  try {
    // The schemas have no references, so the validator needs no table of them.
    return validate(value, schema, "2020-12", {}).errors.at(-1);
  } catch (error) {
    // It percent-encodes each name that it passes.
    throw (error as Error).name === "URIError" ? invalid("", "A name is not valid Unicode.") : error;
  }
}

function explain(keyword: string, schema: Schema, parent: Schema): string | undefined {
  if (keyword === "false")
    return `there is no such field. The fields are ${Object.keys(parent.properties ?? {}).join(", ")}.`;
  if (keyword === "enum") return `it must be one of ${schema.enum!.join(", ")}.`;
  if (keyword === "type")
    return `it must be ${(schema.title as string | undefined) ?? `of type ${[schema.type].flat()[0]}`}.`;
  return undefined;
}

export function readDuration(
  text: string | undefined,
  place: string,
  maxMs = MAX_DURATION_MS,
): number | undefined {
  if (text === undefined) return undefined;
  const milliseconds = toMilliseconds(text);
  if (milliseconds === undefined)
    throw invalid(place, `"${shorten(text, 40)}" is not a duration such as 500ms, 31s, 5m, 2h or 7d.`);
  if (milliseconds > maxMs) throw invalid(place, `it may be at most ${formatDuration(maxMs)}.`);
  return milliseconds;
}

/** `limit` says what ends the message's life. */
export function checkLife(
  { ageMs = 0, delayMs = 0 }: SendOptions,
  lifeMs: number,
  limit: string,
  place: string,
): void {
  if (ageMs + delayMs < lifeMs) return;
  const life = `${limit} of ${formatDuration(lifeMs)}`;
  if (ageMs >= lifeMs) throw invalid(place, `it would have expired: its age is not less than ${life}.`);
  const wait = ageMs > 0 ? "its age and delay together are" : "its delay is";
  throw invalid(`${place}.delay`, `it would expire before it appears: ${wait} not less than ${life}.`);
}

export function refuseFields<Input extends object>(
  input: Input,
  fields: (keyof Input & string)[],
  place: string,
  problem: string,
): void {
  const field = fields.find((name) => input[name] !== undefined);
  if (field) throw invalid(`${place}.${field}`, `it ${problem}.`);
}

/** Runs one of a protocol's own checks, and turns its refusal into one that names the place. */
export function checkAt<Result>(place: string, check: () => Result): Result {
  try {
    return check();
  } catch (error) {
    const { status, reason, message } = error as Error & { status?: number; reason?: string };
    throw status === undefined ? error : invalid(place, reason ?? message);
  }
}
