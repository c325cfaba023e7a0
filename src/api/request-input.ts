import type { Schema as JsonSchema } from "@cfworker/json-schema";
import type { Request } from "express";
import type { MemoryReservation } from "../engine/budget";
import type { HttpExchange } from "../net/exchange";
import { measureJson } from "../util/json";
import { inSlices } from "../util/slices";
import { MIB } from "../util/units";
import { ControlError, invalid } from "../util/control-error";
import { MAX_DEPTH } from "../kit/seeds/parsing/json-scanner";
import { InputReader } from "../kit/seeds/parsing/input-reader";
import { decodeUtf8, chunksOf } from "../kit/seeds/parsing/text";
import { nameInPath } from "./routes";

const MAX_BODY_BYTES = 16 * MIB;
/** Parsed, each takes some fifty times the two bytes of its brackets. */
const MAX_CONTAINERS = 500_000;

/** The fields of the path, the query and the JSON body, as one object. */
export async function inputOf(request: Request, exchange: HttpExchange, schema: JsonSchema): Promise<object> {
  const body = await exchange.readBody(MAX_BODY_BYTES);
  const fromQuery = Object.entries(request.query).map(([name, value]) => [
    name,
    typed(value, schema.properties?.[name]),
  ]);
  const fromPath = Object.entries(request.params)
    .filter(([name]) => name !== "sandbox")
    .map(([name, segment]) => [name, nameInPath(segment as string)]);
  return {
    ...(body.length > 0 && (await parse(body, exchange.memory, schema))),
    ...Object.fromEntries([...fromQuery, ...fromPath]),
  } as object;
}

function typed(value: unknown, schema: JsonSchema | boolean | undefined): unknown {
  const type = typeof schema === "object" ? schema.type : undefined;
  if (typeof value !== "string") return value;
  if (type === "boolean" && /^(true|false)$/i.test(value)) return value.toLowerCase() === "true";
  return (type === "integer" || type === "number") && /^-?\d+(\.\d+)?$/.test(value) ? Number(value) : value;
}

async function parse(
  body: Buffer,
  memory: MemoryReservation,
  { properties = {} }: JsonSchema,
): Promise<object> {
  checkNesting(body);
  const numbersMayBeText = ["messages", "queues", "metadata"].some((field) => field in properties);
  try {
    return await inSlices(new InputReader(decodeUtf8(chunksOf(body)), memory, numbersMayBeText).readAll());
  } catch (error) {
    throw error instanceof ControlError
      ? new ControlError("InvalidInput", `The body: ${error.message}`, error.details)
      : error;
  }
}

function checkNesting(body: Buffer): void {
  const { depth, containers } = measureJson(body);
  if (depth > MAX_DEPTH) throw invalid("", `The body is nested more than ${MAX_DEPTH} deep.`);
  if (containers > MAX_CONTAINERS)
    throw new ControlError("TooLarge", `The body has more than ${MAX_CONTAINERS} objects and arrays.`);
}
