// Turns a line into a command and its arguments.
import { BeanstalkdError } from "./errors";
import { isTubeName, MAX_UINT32 } from "./model";

/** The largest value of each kind of number. */
const MAXIMA = { number: BigInt(MAX_UINT32), timeout: 2n ** 31n - 1n, id: 2n ** 64n - 1n };
type ArgumentKind = keyof typeof MAXIMA | "tube";

/** A line is the first of these that it begins with, so a longer name stands before a shorter one. */
export const SYNTAX = {
  put: ["number", "number", "number", "number"],
  "reserve-with-timeout": ["timeout"],
  "reserve-job": ["id"],
  reserve: [],
  delete: ["id"],
  release: ["id", "number", "number"],
  bury: ["id", "number"],
  touch: ["id"],
  use: ["tube"],
  watch: ["tube"],
  ignore: ["tube"],
  peek: ["id"],
  "peek-ready": [],
  "peek-delayed": [],
  "peek-buried": [],
  kick: ["number"],
  "kick-job": ["id"],
  "stats-job": ["id"],
  "stats-tube": ["tube"],
  stats: [],
  "list-tubes-watched": [],
  "list-tube-used": [],
  "list-tubes": [],
  "pause-tube": ["tube", "number"],
  quit: [],
} as const satisfies Record<string, ArgumentKind[]>;

export type CommandName = keyof typeof SYNTAX;

export interface Command {
  /** Undefined if the line names none. */
  name: CommandName | undefined;
  /** Its job's id or its tube's name, if it has either. */
  argument: string;
  numbers: number[];
  error?: Error;
  /** Whether the statistics count it, as they do a few that are refused. */
  isCounted: boolean;
}

const PATTERNS = (Object.entries(SYNTAX) as [CommandName, ArgumentKind[]][]).map(([name, kinds]) => {
  const parts = kinds.map((kind) =>
    kind !== "tube" ? " +(\\d+)" : kinds.length > 1 ? " +([\\w+/;.$()-]+)" : " (.*)",
  );
  const prefix = kinds.length > 0 && name !== "pause-tube" ? `${name} ` : name;
  return { name, kinds, prefix, pattern: new RegExp(`^${name}${parts.join("")}(.*)$`, "s") };
});

export function refused(name: CommandName | undefined, error: BeanstalkdError): Command {
  return { name, argument: "", numbers: [], error, isCounted: false };
}

export function parse(line: string, maxJobSize: number): Command {
  const syntax = PATTERNS.find(({ prefix }) => line.startsWith(prefix));
  if (line.includes("\0")) return refused(syntax?.name, badFormat("The line has a NUL."));
  if (!syntax)
    return refused(undefined, new BeanstalkdError("UNKNOWN_COMMAND", "The line begins with no command."));
  const { name, kinds, pattern } = syntax;
  const values = pattern.exec(line);
  if (!values) return refused(name, misspelt(name));

  const command: Command = { name, argument: "", numbers: [], isCounted: true };
  let position = 1;
  for (const kind of kinds) {
    const value = values[position++]!;
    if (kind !== "tube" && value.length > 9 && BigInt(value) > MAXIMA[kind])
      return refused(name, badFormat(`A number is larger than ${MAXIMA[kind]}.`));
    if (kind === "tube") command.argument = value;
    else if (kind === "id") command.argument = value.startsWith("0") ? value.replace(/^0+(?=.)/, "") : value;
    else command.numbers.push(Number(value));
  }
  const size = command.numbers[3] ?? 0;
  const hasMore = values[position] !== "" && name !== "quit";
  if (size > maxJobSize)
    command.error = new BeanstalkdError(
      "JOB_TOO_BIG",
      `The job has ${size} bytes. --beanstalkd-max-job-size raises the limit of ${maxJobSize}.`,
    );
  else if (hasMore) return { ...refused(name, misspelt(name)), isCounted: name === "put" };
  else if (kinds[0] === "tube" && !isTubeName(command.argument))
    return { ...refused(name, badFormat(TUBE_NAME_RULE)), isCounted: name === "pause-tube" };
  return command;
}

export const TUBE_NAME_RULE =
  "A tube's name has 1 to 200 of A-Z a-z 0-9 - + / ; . $ _ ( ), and does not begin with a hyphen.";

export function badFormat(reason: string): BeanstalkdError {
  return new BeanstalkdError("BAD_FORMAT", reason);
}

function misspelt(name: CommandName): BeanstalkdError {
  return badFormat(
    `The line must be: ${[name, ...SYNTAX[name].map((kind) => kind.toUpperCase())].join(" ")}`,
  );
}
