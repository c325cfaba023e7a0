// The command: flags that start a server, and subcommands that talk to one.
import { inspect } from "node:util";
import { Command, type Option } from "commander";
import { PROTOCOLS } from "../protocols/parts";
import { UsageError } from "../util/errors";
import { printable } from "../util/log";
import { VERSION } from "../util/version";
import { AdvisedError, unknownCommand } from "./advised-error";
import { printableLines } from "./output";
import { refusePredecessorsCommand } from "./predecessors";
import { serve } from "./serve";
import { addServerFlags } from "./server-flags";

export async function main(argv: string[]): Promise<void> {
  const program = new Command("queuestone")
    .description(
      `A durable emulator of ${PROTOCOLS.map(({ fullTitle }) => fullTitle).join(", ")}. With no command, it serves.`,
    )
    .version(VERSION, "-v, --version")
    .configureOutput({ outputError: (text, write) => write(printableLines(text)) })
    .enablePositionalOptions()
    .helpCommand(true)
    .showHelpAfterError("Add --help to see the options.");
  addServerFlags(program)
    .allowExcessArguments()
    .action(() => {
      const [word] = program.args;
      return word === undefined ? serve(program) : refuseCommand(word);
    });
  if (!areServerFlags(program, argv.slice(2)))
    await (await import("./commands")).addCommands(program, argv[2]);
  // "queuestone --port 1 ls" would otherwise pass over the port and talk to another server.
  program.hook("preSubcommand", (_, subcommand) => {
    if (Object.keys(program.opts()).some((name) => program.getOptionValueSource(name) === "cli"))
      throw new UsageError(`Put the options after "${subcommand.name()}".`);
  });
  try {
    checkFirstWord(program, argv[2]);
    await program.parseAsync(argv);
  } catch (error) {
    console.error(describeFailure(error));
    process.exitCode = 1;
  }
}

/** A plain start need not load the subcommands. */
function areServerFlags({ options }: Command, words: string[]): boolean {
  const optionOf = (word = ""): Option | undefined =>
    options.find(({ long, short }) => word.split("=")[0] === long || word === short);
  const takesValue = (word = ""): boolean | undefined => !word.includes("=") && optionOf(word)?.required;
  return words.every((word, index) => optionOf(word) ?? takesValue(words[index - 1]));
}

/** Before the options are read, or a mistyped subcommand would be blamed on the first of its options. */
function checkFirstWord(program: Command, word: string | undefined): void {
  if (word === undefined || word === "help" || word.startsWith("-")) return;
  if (!program.commands.some((command) => command.name() === word)) refuseCommand(word);
}

function refuseCommand(word: string): never {
  refusePredecessorsCommand(word);
  throw unknownCommand(word);
}

function describeFailure(error: unknown): string {
  if (!(error instanceof UsageError)) return printableLines(inspect(error));
  const advice = error instanceof AdvisedError ? error.advice : [];
  return [`queuestone: ${error.message}`, ...advice].map(printable).join("\n");
}
