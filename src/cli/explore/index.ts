// `queuestone explore`: the search, with programs of any language as its scenario and its workers.
import type { Command } from "commander";
import { FaultSearch } from "../../kit/explore/search";
import { EFFECT_NAMES, ExploreError, type SearchOptions } from "../../kit/explore/types";
import { MAX_WORKERS } from "../../kit/workers/pool";
import { millisecondsIn } from "../../util/control-error";
import { UsageError } from "../../util/errors";
import { plural } from "../../util/plural";
import { DAY } from "../../util/units";
import { printableLines, ProgressReporter } from "../output";
import { scratchFile } from "../scratch-file";
import { throwawayOptions } from "../throwaway";
import { CannotRunError, HAS_SIGNALS } from "./program";
import { Programs } from "./programs";
import type { CommandRun } from "./run";
import { Runs } from "./runs";

interface ExploreFlags extends SearchOptions {
  worker?: string[];
  workers?: number;
  setup?: string;
  keep?: boolean;
  token?: string;
}

/** Azure's SDK for Python waits about a minute over the retries of one call, and no variable shortens that. */
const DEFAULT_TIMEOUT = { withWorkers: "3m", without: "1m" };

export async function explore(command: string[], flags: Command): Promise<void> {
  const given = flags.opts<ExploreFlags>();
  const { maxFaults, maxRuns, replay, setup, keep = false } = given;
  const workers = workerCommands(given);
  const timeout = given.timeout ?? DEFAULT_TIMEOUT[workers.length > 0 ? "withWorkers" : "without"];
  const timeoutMs = Math.min(millisecondsIn(timeout, "timeout"), DAY);
  const progress = new ProgressReporter();
  const onProgress: SearchOptions["onProgress"] = ({ runs, waiting }) =>
    progress.show(`${plural(runs, "run")} so far${waiting > 0 ? `, and at least ${waiting} to go` : ""}`);
  const searchOptions = { maxFaults, maxRuns, effects: effectsOf(given), timeout, replay, onProgress };
  const search = new FaultSearch((name) => runs.next(name), searchOptions, "command");
  const settings = { options: throwawayOptions(flags), command, workers, setup, timeoutMs };
  const programs = new Programs();
  const runs = new Runs(settings, programs, keep);
  try {
    console.log((await search.result().finally(() => progress.finish())).summary);
  } catch (error) {
    if (!(error instanceof ExploreError)) throw error;
    if (error.cause instanceof CannotRunError) throw error.cause;
    const run = runs.reportedBy(error);
    console.log(printableLines([error.message, ...outputsOf(run)].join("\n\n")));
    process.exitCode = 1;
    if (keep) await keepOpen(run, programs, given);
  } finally {
    await programs.killAll();
    await runs.discardAll();
    await programs.close();
  }
}

/** One for each worker. */
function workerCommands({ worker: commands = [], workers: count }: ExploreFlags): string[] {
  if (count !== undefined && commands.length === 0)
    throw new UsageError("--workers needs --worker, with the command that runs one.");
  if (commands.some((command) => !command.trim())) throw new UsageError("--worker needs a command.");
  if (commands.length * (count ?? 1) > MAX_WORKERS)
    throw new UsageError(`There may be ${MAX_WORKERS} workers at most.`);
  return commands.flatMap((command) => Array<string>(count ?? 1).fill(command));
}

function effectsOf({ effects, worker, replay }: ExploreFlags): SearchOptions["effects"] {
  if (HAS_SIGNALS || !worker) return effects;
  if (effects?.includes("shutdown") || replay?.includes(":shutdown"))
    throw new UsageError("Windows has no SIGTERM, so a worker cannot be told to shut down.");
  return effects ?? EFFECT_NAMES.filter((effect) => effect !== "shutdown");
}

/** A command that has failed has its output in its error already. */
function outputsOf({ workers, output, ending }: CommandRun): string[] {
  const outputs = [...(workers?.slots ?? [])].map(([name, slot]) => [
    `The end of ${name}'s output`,
    slot.output.text,
  ]);
  if (ending === "hung") outputs.push(["The command's output so far", output.text]);
  return outputs.flatMap(([title, text = ""]) =>
    text.trim() ? `${title}:\n${text.trim().replace(/^(?=.)/gm, "  ")}` : [],
  );
}

async function keepOpen(run: CommandRun, programs: Programs, given: ExploreFlags): Promise<void> {
  const { server, folder } = run;
  if (!server)
    throw new UsageError("A later run needed this one's port. To keep it open, give no fixed port.");
  run.gatherTimelines();
  const token = given.token === undefined && server.token;
  const interrupted = new Promise((resolve) => (programs.onSignal = resolve));
  const lines = [
    `\nThe run is open at ${server.origin}/#/timeline`,
    `Its QUEUESTONE_RUN_DIR is ${folder}`,
    token && `The control API's token is in ${scratchFile("control-token", `${token.value}\n`)}`,
    "Press Ctrl-C to end it.",
  ];
  console.log(printableLines(lines.filter(Boolean).join("\n")));
  await interrupted;
}
