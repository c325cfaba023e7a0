// Readers of options' values.
import { InvalidArgumentError } from "commander";

export function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError("It must be a whole number from 1.");
  return Number(text);
}

export function jsonObject(text: string): object {
  try {
    const value: unknown = JSON.parse(text);
    if (value?.constructor === Object) return value;
  } catch {
    // The same advice fits both mistakes.
  }
  throw new InvalidArgumentError("It must be a JSON object.");
}
