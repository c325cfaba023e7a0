import { Command } from "commander";
import { messageOf, UsageError } from "../support/errors";
import { VERSION } from "../support/version";
import { serve } from "./serve";
import { addServerFlags } from "./server-flags";

export async function main(argv: string[]): Promise<void> {
  const program = new Command("queuestone")
    .description("A durable Azure Queue Storage emulator.")
    .version(VERSION, "-v, --version")
    .showHelpAfterError("Run queuestone --help for the options.");
  addServerFlags(program).action(serve);
  try {
    await program.parseAsync(argv);
  } catch (error) {
    console.error(error instanceof UsageError ? `queuestone: ${messageOf(error)}` : error);
    process.exitCode = 1;
  }
}
