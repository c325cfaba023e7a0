import { type Fields, isFields } from "../../util/json";
import { invalid, invalidValue, missing, type SqsError } from "./errors";

/** An operation's parameters, under their JSON names whichever protocol brought them. */
export class SqsParameters {
  constructor(private readonly fields: Fields) {}

  text(name: string): string | undefined {
    const value = this.fields[name] ?? undefined;
    if (value !== undefined && typeof value !== "string") throw wrongType(name, "a string");
    return value;
  }

  required(name: string): string {
    const value = this.text(name);
    if (!value) throw missing(name);
    return value;
  }

  /** `reason` is AWS's wording for a value out of range, which differs from one parameter to the next. */
  integer(
    name: string,
    minimum: number,
    maximum: number,
    reason = `Must be between ${minimum} and ${maximum}, if provided.`,
  ): number | undefined {
    const given = this.fields[name] ?? undefined;
    if (given === undefined) return undefined;
    const value = typeof given === "string" && /^-?\d+$/.test(given) ? Number(given) : given;
    if (typeof value !== "number" || !Number.isInteger(value)) throw wrongType(name, "an integer");
    if (value < minimum || value > maximum) throw invalidValue(name, value, reason);
    return value;
  }

  texts(name: string): string[] {
    return this.list(name).map((item) => asText(name, item));
  }

  structures(name: string): SqsParameters[] {
    return this.list(name).map((item) => new SqsParameters(asFields(name, item)));
  }

  textMap(name: string): [string, string][] {
    return this.entries(name).map(([key, value]) => [key, asText(name, value ?? "")]);
  }

  structureMap(name: string): [string, SqsParameters][] {
    return this.entries(name).map(([key, value]) => [key, new SqsParameters(asFields(name, value))]);
  }

  private list(name: string): unknown[] {
    const value = this.fields[name] ?? [];
    if (!Array.isArray(value)) throw wrongType(name, "a list");
    return value;
  }

  private entries(name: string): [string, unknown][] {
    return Object.entries(asFields(name, this.fields[name] ?? {}));
  }
}

function asFields(name: string, value: unknown): Fields {
  if (!isFields(value)) throw wrongType(name, "made of objects");
  return value;
}

function asText(name: string, value: unknown): string {
  if (typeof value !== "string") throw wrongType(name, "made of strings");
  return value;
}

function wrongType(name: string, expected: string): SqsError {
  return invalid(`Value for parameter ${name} is invalid. Reason: Must be ${expected}.`);
}
