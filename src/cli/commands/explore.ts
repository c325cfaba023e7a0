import type { Command } from "commander";
import { explore } from "../explore";
import { wholeNumber } from "../options";
import { addServerFlags } from "../server-flags";

export function addTo(program: Command): void {
  addServerFlags(program.command("explore"), { isThrowaway: true })
    .description("run a command as exec does, under each fault and each pair, until it fails")
    .usage("[options] -- <command...>")
    .argument("<command...>")
    .option("--max-faults <count>", "in one run (default: 2)", wholeNumber)
    .option("--max-runs <count>", "before giving up (default: 500)", wholeNumber)
    .option("--timeout <duration>", "after which a run counts as hung", "1m")
    .option("--replay <faults>", "run once, with the faults of a report")
    .passThroughOptions()
    .action((command: string[], _, flags: Command) => explore(command, flags));
}
