import { AzureError, invalidParameter } from "./errors";

/** A query string as Azure reads it: names in any case, repeats joined by commas, empty the same as absent. */
export class QueryParameters {
  /** By lower-case name, empty values included. */
  readonly values = new Map<string, string[]>();

  constructor(text: string) {
    if (text === "") return;
    for (const [name, value] of new URLSearchParams(text)) {
      const earlier = this.values.get(name.toLowerCase());
      if (earlier) earlier.push(value);
      else this.values.set(name.toLowerCase(), [value]);
    }
  }

  get(name: string): string | undefined {
    const values = this.values.get(name);
    return (values?.length === 1 ? values[0] : values?.join(",")) || undefined;
  }

  required(name: string): string {
    const value = this.get(name);
    if (value !== undefined) return value;
    throw new AzureError("MissingRequiredQueryParameter", { details: { QueryParameterName: name } });
  }

  boolean(name: string): boolean {
    const value = this.get(name) ?? "false";
    if (!/^(true|false)$/i.test(value))
      throw invalidParameter(name, value, "The value must be true or false");
    return value.toLowerCase() === "true";
  }

  /** Without a fallback the parameter is required. */
  integer(name: string, minimum: number, maximum: number, fallback?: number): number {
    if (fallback !== undefined && this.get(name) === undefined) return fallback;
    const text = this.required(name);
    if (!/^-?\d+$/.test(text)) throw invalidParameter(name, text, "The value must be a whole number");
    const value = Number(text);
    if (value > MAX_INT32 || value < -MAX_INT32 - 1)
      throw invalidParameter(name, text, "The value must fit in 32 bits");
    if (value >= minimum && value <= maximum) return value;
    throw new AzureError("OutOfRangeQueryParameterValue", {
      details: {
        QueryParameterName: name,
        QueryParameterValue: text,
        MinimumAllowed: minimum,
        MaximumAllowed: maximum,
      },
      reason: `${name} must be from ${minimum} to ${maximum}.`,
    });
  }
}

export const MAX_INT32 = 2 ** 31 - 1;
