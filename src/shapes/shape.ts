// Shapes of JSON, each stated once: a shape is a JSON Schema, which checks input and goes into the OpenAPI
// description, and it carries its TypeScript type.
import type { Schema } from "@cfworker/json-schema";

declare const TYPE: unique symbol;

export interface Shape<Value = unknown> extends Schema {
  readonly [TYPE]?: Value;
}

export type Fields = Record<string, Shape>;
export type Infer<Of> = Of extends Shape<infer Value> ? Value : never;
export type Values<Of> = { [Name in keyof Of]: Infer<Of[Name]> };

/** A `title` finishes the sentence "it must be". */
export const string: Shape<string> = { type: "string" };
export const filled: Shape<string> = { type: "string", minLength: 1, title: "text that is not empty" };
export const boolean: Shape<boolean> = { type: "boolean", title: "true or false" };
export const anything: Shape = {};
export const number: Shape<number> = { type: "number" };
export const count = integer(0);
export const port: Shape<number> = { ...integer(0, 65_535), title: "a whole number from 0 to 65535" };
/** ISO 8601. */
export const time: Shape<string> = { type: "string", format: "date-time" };
export const duration: Shape<string> = { type: "string", title: 'a duration with its unit, such as "31s"' };
/** Unquoted, YAML makes a number of 42 and a boolean of true. Whoever reads it turns them back. */
export const text: Shape<string> = { type: ["string", "number", "boolean"], title: "text. Put it in quotes" };

export function integer(minimum?: number, maximum?: number): Shape<number> {
  return { type: "integer", minimum, maximum };
}

export function oneOf<const Value extends string>(values: readonly Value[]): Shape<Value> {
  return { enum: [...values] };
}

export function listOf<Item>(items: Shape<Item>): Shape<Item[]> {
  return { type: "array", items };
}

export function mapOf<Item>(additionalProperties: Shape<Item>): Shape<Record<string, Item>> {
  return { type: "object", additionalProperties };
}

export function object<Required extends Fields, Optional extends Fields = Record<never, Shape>>(
  required: Required,
  optional?: Optional,
): Shape<Values<Required> & Partial<Values<Optional>>> {
  const properties = { ...required, ...optional };
  return { type: "object", properties, required: Object.keys(required), additionalProperties: false };
}

/** An object whose fields are all optional. */
export function partial<Optional extends Fields>(optional: Optional): Shape<Partial<Values<Optional>>> {
  return object({}, optional);
}

export const nothing: Shape<null> = { type: "null" };

/** The two must differ in JSON type, since each keyword of a schema applies to one type alone. */
export function either<A, B>(first: Shape<A>, second: Shape<B>, title?: string): Shape<A | B> {
  return { ...first, ...second, type: [first.type!, second.type!].flat(), title };
}

/** For a type that no schema can tell. */
export function standingFor<Value>(schema: Schema): Shape<Value> {
  return schema;
}

export function refined<Value>(shape: Shape<Value>, keywords: Schema): Shape<Value> {
  return { ...shape, ...keywords };
}
