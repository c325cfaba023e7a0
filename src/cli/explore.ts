import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import type { Command } from "commander";
import spawn from "cross-spawn";
import { explore as search } from "../explore/search";
import { ExploreError, type ExploreOptions } from "../explore/types";
import type { Server } from "../server";
import { UsageError } from "../support/errors";
import { plural } from "../support/plural";
import { KIB } from "../support/units";
import { printableLines, Progress } from "./output";
import { removeScratchFiles } from "./scratch-file";
import { ENDING_SIGNALS, environmentFor, throwawayOptions, whyNotRun } from "./throwaway";

const OUTPUT_KEPT = 4 * KIB;
const HAS_GROUPS = process.platform !== "win32";

export async function explore([command, ...args]: string[], flags: Command): Promise<void> {
  const { maxFaults, maxRuns, timeout, replay } = flags.opts<ExploreOptions>();
  const progress = new Progress();
  const onProgress: ExploreOptions["onProgress"] = ({ runs, waiting }) =>
    progress.show(`${plural(runs, "run")} so far, and at least ${waiting} to go`);
  const options = { ...throwawayOptions(flags), maxFaults, maxRuns, timeout, replay, onProgress };
  try {
    const { runs, exhausted } = await search(
      (server, over) => runCommand(command!, args, server, over),
      options,
    ).finally(() => progress.finish());
    const extent = exhausted
      ? `That is every set of up to ${plural(maxFaults ?? 2, "fault")}.`
      : "The search was cut short: not every set of faults has been tried.";
    console.log(`No failure in ${plural(runs, "run")}.${replay === undefined ? ` ${extent}` : ""}`);
  } catch (error) {
    if (!(error instanceof ExploreError)) throw error;
    if (error.cause instanceof UsageError) throw error.cause;
    console.log(
      printableLines(error.message).replace(/^Replay: (?!.*\nReplay: )/ms, "To run it again, add: --replay "),
    );
    process.exitCode = 1;
  }
}

/** Rejects with the end of its output, unless it exits with 0. */
async function runCommand(command: string, args: string[], server: Server, over: AbortSignal): Promise<void> {
  // In a group of its own, so that no worker that it started outlives its run.
  const child = spawn(command, args, {
    stdio: ["ignore", "pipe", "pipe"],
    env: environmentFor(server),
    detached: HAS_GROUPS,
  });
  const endAll = (signal: NodeJS.Signals): void => {
    kill(child);
    removeScratchFiles();
    process.kill(process.pid, signal);
  };
  for (const signal of ENDING_SIGNALS) process.once(signal, endAll);
  over.addEventListener("abort", () => {
    kill(child);
    for (const signal of ENDING_SIGNALS) process.off(signal, endAll);
  });

  let output = "";
  for (const stream of [child.stdout, child.stderr])
    stream?.setEncoding("utf8").on("data", (text: string) => (output = (output + text).slice(-OUTPUT_KEPT)));
  child.once("exit", () => kill(child));
  const [code, signal] = (await once(child, "close").catch((error: unknown) => {
    throw new UsageError(whyNotRun(command, error));
  })) as [number | null, string];
  if (code !== 0) throw new Error(`${output.trim()}\n${command} ended with ${code ?? signal}.`.trim());
}

function kill(child: ChildProcess): void {
  try {
    if (child.pid !== undefined) process.kill(HAS_GROUPS ? -child.pid : child.pid, "SIGKILL");
  } catch {
    // It has gone already.
  }
}
