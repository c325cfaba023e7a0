import { type Command, Option } from "commander";
import { addServerFlags } from "../server-flags";
import { wholeNumber } from "./values";

/** Those that need no running server. */
export function addLocalCommands(program: Command): void {
  addServerFlags(program.command("exec"), { isThrowaway: true })
    .description("run a command against a throwaway server, with the variables set that SDKs read")
    .usage("[options] -- <command...>")
    .argument("<command...>")
    .passThroughOptions()
    .action(async (command: string[], _, flags: Command) => (await import("../exec")).exec(command, flags));
  addServerFlags(program.command("explore"), { isThrowaway: true })
    .description("run a command as exec does, under each fault and each pair, until it fails")
    .usage("[options] -- <command...>")
    .argument("<command...>")
    .option("--max-faults <count>", "in one run (default: 2)", wholeNumber)
    .option("--max-runs <count>", "before giving up (default: 500)", wholeNumber)
    .option("--timeout <duration>", "after which a run counts as hung", "1m")
    .option("--replay <faults>", "run once, with the faults of a report")
    .passThroughOptions()
    .action(async (command: string[], _, flags: Command) =>
      (await import("../explore")).explore(command, flags),
    );
  program
    .command("repair")
    .description("keep what is sound in a damaged data folder, and say what is missing")
    .addOption(
      new Option("-l, --location <folder>", "the folder (default: ./.queuestone)").env("QUEUESTONE_LOCATION"),
    )
    .option("--json", "answer in JSON")
    .allowExcessArguments(false)
    .action(async (flags: object) => (await import("../repair")).repair(flags));
}
