import { type Command, InvalidArgumentError } from "commander";
import { type Effect, EFFECT_NAMES } from "../../kit/explore/types";
import { explore } from "../explore";
import { wholeNumber } from "../options";
import { addServerFlags } from "../server-flags";

export function addTo(program: Command): void {
  addServerFlags(program.command("explore"), { isThrowaway: true })
    .description("run a command as exec does, under each fault and each pair, until it fails")
    .usage("[options] -- <command...>")
    .argument("<command...>", "the test, or with --worker the check of what the workers have done")
    .option(
      "--worker <command>",
      "run this worker in a shell until it has settled, and also kill and restart it; repeatable",
      (command, earlier: string[] = []) => [...earlier, command],
    )
    .option("--workers <count>", "how many of each worker (default: 1)", wholeNumber)
    .option("--setup <command>", "run this in a shell before each run")
    .option("--effects <list>", "try only these, such as crash,duplicate", effectList)
    .option("--max-faults <count>", "in one run (default: 2)", wholeNumber)
    .option("--max-runs <count>", "before giving up (default: 500, or 5000 with --worker)", wholeNumber)
    .option("--timeout <duration>", "after which a run counts as hung (default: 1m, or 3m with --worker)")
    .option("--replay <faults>", "run once, with the faults of a report")
    .option("--keep", "leave a failing run open in the dashboard, until Ctrl-C")
    .passThroughOptions()
    .action((command: string[], _, flags: Command) => explore(command, flags));
}

function effectList(text: string, earlier: Effect[] = []): Effect[] {
  const names = (text.match(/[^,\s]+/g) ?? []) as Effect[];
  if (names.length > 0 && names.every((name) => EFFECT_NAMES.includes(name))) return [...earlier, ...names];
  throw new InvalidArgumentError(`It must be some of ${EFFECT_NAMES.join(", ")}.`);
}
