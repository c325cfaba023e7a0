// Options that several commands share, and readers of their values.
import { type Command, InvalidArgumentError, Option } from "commander";

export function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError("It must be a whole number from 1.");
  return Number(text);
}

export function countFromZero(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError("It must be a whole number from 0.");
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

/** The options of a subcommand that picks messages and prints them. */
export function withFilterOptions(command: Command): Command {
  return command
    .addOption(stateOption())
    .option("--search <text>", "only those that contain this")
    .option("--raw", "do not decode base64");
}

export function stateOption(): Option {
  return new Option("--state <state>", "only those in this state").choices([
    "ready",
    "delayed",
    "leased",
    "buried",
  ]);
}

export function limitOption(): Option {
  return new Option("-n, --limit <count>", "how many").argParser(wholeNumber).default(20);
}
