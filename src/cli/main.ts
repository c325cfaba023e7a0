// The command: flags that start a server, and subcommands that talk to one.
import { inspect } from "node:util";
import { Command } from "commander";
import { PROTOCOLS } from "../protocols/parts";
import { UsageError } from "../support/errors";
import { printable } from "../support/log";
import { VERSION } from "../support/version";
import { printableLines } from "./output";
import { serve } from "./serve";
import { addServerFlags } from "./server-flags";
import { addSubcommands } from "./subcommands";

export async function main(argv: string[]): Promise<void> {
  const program = new Command("queuestone")
    .description(
      `A durable emulator of ${PROTOCOLS.map(({ fullTitle }) => fullTitle).join(", ")}. With no command, it serves.`,
    )
    .version(VERSION, "-v, --version")
    .configureOutput({ outputError: (text, write) => write(printableLines(text)) })
    .enablePositionalOptions()
    .showHelpAfterError("Add --help to see the options.");
  addServerFlags(program)
    .allowExcessArguments()
    .action(() => {
      const [word] = program.args;
      return word === undefined ? serve(program) : program.error(`error: unknown command '${word}'`);
    });
  addSubcommands(program);
  // "queuestone --port 1 ls" would otherwise pass over the port and talk to another server.
  program.hook("preSubcommand", (_, subcommand) => {
    if (Object.keys(program.opts()).some((name) => program.getOptionValueSource(name) === "cli"))
      throw new UsageError(`Put the options after "${subcommand.name()}".`);
  });
  try {
    await program.parseAsync(argv);
  } catch (error) {
    console.error(
      error instanceof UsageError
        ? `queuestone: ${printable(error.message)}`
        : printableLines(inspect(error)),
    );
    process.exitCode = 1;
  }
}
