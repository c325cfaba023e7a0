import { type Command, Option } from "commander";
import { repair as repairFolder, type RepairReport } from "../../store/recovery/repair";
import { printable } from "../../util/log";
import { plural } from "../../util/plural";
import { DEFAULT_LOCATION } from "../server-flags";

const IDS_SHOWN = 20;

export function addTo(program: Command): void {
  program
    .command("repair")
    .description("keep what is sound in a damaged data folder, and say what is missing")
    .addOption(
      new Option("-l, --location <folder>", "the folder (default: ./.queuestone)").env("QUEUESTONE_LOCATION"),
    )
    .option("--json", "answer in JSON")
    .allowExcessArguments(false)
    .action(repair);
}

async function repair({ location, json }: { location?: string; json?: boolean }): Promise<void> {
  const report = await repairFolder(location || DEFAULT_LOCATION);
  console.log((json ? [JSON.stringify(report)] : describe(report)).map(printable).join("\n"));
}

function describe({ queues, messages, problems, lostMessages, unplaced, oldFiles }: RepairReport): string[] {
  const missing = problems.map((problem) => `${problem[0]!.toUpperCase()}${problem.slice(1)}.`);
  for (const name of new Set(lostMessages.map(({ queue }) => queue))) {
    const ids = lostMessages.filter(({ queue }) => queue === name).map(({ id }) => id);
    const more = ids.length > IDS_SHOWN ? ` and ${ids.length - IDS_SHOWN} more` : "";
    missing.push(
      `Queue ${name} has lost ${plural(ids.length, "message")}: ${ids.slice(0, IDS_SHOWN).join(", ")}${more}.`,
    );
  }
  if (unplaced)
    missing.push(
      `${unplaced.file} has the text of ${plural(unplaced.count, "message")} whose queue or state is gone.`,
    );
  return [
    `Kept ${plural(queues, "queue")} with ${plural(messages, "message")}.`,
    missing.length > 0 ? "What is missing:" : "Nothing is missing.",
    ...missing.map((line) => `  ${line}`),
    `The old files are in ${oldFiles}.`,
  ];
}
