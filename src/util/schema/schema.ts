// Builders of JSON Schemas that carry their TypeScript types. One schema checks input and goes into the OpenAPI document.
import type { Schema as JsonSchema } from "@cfworker/json-schema";

declare const TYPE: unique symbol;

export interface Schema<Value = unknown> extends JsonSchema {
  readonly [TYPE]?: Value;
}

export type Fields = Record<string, Schema>;
export type Infer<Of> = Of extends Schema<infer Value> ? Value : never;
export type Values<Of> = { [Name in keyof Of]: Infer<Of[Name]> };

/** A `title` finishes the sentence "it must be". */
export const string: Schema<string> = { type: "string" };
export const filled: Schema<string> = { type: "string", minLength: 1, title: "text that is not empty" };
export const boolean: Schema<boolean> = { type: "boolean", title: "true or false" };
export const anything: Schema = {};
export const number: Schema<number> = { type: "number" };
export const count = integer(0);
export const port: Schema<number> = { ...integer(0, 65_535), title: "a whole number from 0 to 65535" };
/** ISO 8601. */
export const time: Schema<string> = { type: "string", format: "date-time" };
export const duration: Schema<string> = { type: "string", title: 'a duration with its unit, such as "31s"' };
/** Unquoted, YAML makes a number of 42 and a boolean of true. Whoever reads it turns them back. */
export const text: Schema<string> = {
  type: ["string", "number", "boolean"],
  title: "text. Put it in quotes",
};

export function integer(minimum?: number, maximum?: number): Schema<number> {
  return { type: "integer", minimum, maximum };
}

export function oneOf<const Value extends string>(values: readonly Value[]): Schema<Value> {
  return { enum: [...values] };
}

export function listOf<Item>(items: Schema<Item>): Schema<Item[]> {
  return { type: "array", items };
}

export function mapOf<Item>(additionalProperties: Schema<Item>): Schema<Record<string, Item>> {
  return { type: "object", additionalProperties };
}

export function object<Required extends Fields, Optional extends Fields = Record<never, Schema>>(
  required: Required,
  optional?: Optional,
): Schema<Values<Required> & Partial<Values<Optional>>> {
  const properties = { ...required, ...optional };
  return { type: "object", properties, required: Object.keys(required), additionalProperties: false };
}

/** An object whose fields are all optional. */
export function partial<Optional extends Fields>(optional: Optional): Schema<Partial<Values<Optional>>> {
  return object({}, optional);
}

export const nothing: Schema<null> = { type: "null" };

/** The two must differ in JSON type, since each keyword of a schema applies to one type alone. */
export function either<A, B>(first: Schema<A>, second: Schema<B>, title?: string): Schema<A | B> {
  return { ...first, ...second, type: [first.type!, second.type!].flat(), title };
}

/** For a type that no schema can tell. */
export function standingFor<Value>(schema: JsonSchema): Schema<Value> {
  return schema;
}

export function refined<Value>(schema: Schema<Value>, keywords: JsonSchema): Schema<Value> {
  return { ...schema, ...keywords };
}
