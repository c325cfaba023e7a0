import { once } from "node:events";
import type { Command } from "commander";
import spawn from "cross-spawn";
import { serverStage } from "../client/explore";
import type { Stage } from "../kit/explore/run";
import { Search } from "../kit/explore/search";
import { ExploreError, type SearchOptions } from "../kit/explore/types";
import type { Server } from "../server";
import { UsageError } from "../util/errors";
import { plural } from "../util/plural";
import { setTimeout } from "../util/real-time";
import { KIB, SECOND } from "../util/units";
import { printableLines, Progress } from "./output";
import { treeEnder } from "./process-tree";
import { removeScratchFiles } from "./scratch-file";
import { ENDING_SIGNALS, environmentFor, throwawayOptions, whyNotRun } from "./throwaway";

const OUTPUT_KEPT = 4 * KIB;
const HAS_GROUPS = process.platform !== "win32";

export async function explore([command, ...args]: string[], flags: Command): Promise<void> {
  const { maxFaults, maxRuns, timeout, replay } = flags.opts<SearchOptions>();
  const progress = new Progress();
  const onProgress: SearchOptions["onProgress"] = ({ runs, waiting }) =>
    progress.show(`${plural(runs, "run")} so far${waiting > 0 ? `, and at least ${waiting} to go` : ""}`);
  const tail = { text: "" };
  const options = throwawayOptions(flags);
  const openStage = (): Promise<Stage> =>
    serverStage(options, (server, over) => ({ finished: runCommand(command!, args, server, over, tail) }));
  try {
    const search = new Search(openStage, { maxFaults, maxRuns, timeout, replay, onProgress }, "command");
    console.log((await search.result().finally(() => progress.finish())).summary);
  } catch (error) {
    if (!(error instanceof ExploreError)) throw error;
    if (error.cause instanceof UsageError) throw error.cause;
    console.log(printableLines(error.message));
    if (error.kind === "hang" && tail.text.trim())
      console.log(`\nIts output so far:\n${printableLines(tail.text.trim())}`);
    process.exitCode = 1;
  }
}

/** Rejects with the end of its output, unless it exits with 0. `tail` has that too, for a run that hangs. */
async function runCommand(
  command: string,
  args: string[],
  server: Server,
  over: AbortSignal,
  tail: { text: string },
): Promise<void> {
  // In a group of its own, so that no worker that it started outlives its run.
  const child = spawn(command, args, {
    stdio: ["ignore", "pipe", "pipe"],
    env: environmentFor(server),
    detached: HAS_GROUPS,
  });
  const endTree = treeEnder(child);
  const endAll = (signal: NodeJS.Signals): void => {
    endTree();
    removeScratchFiles();
    process.kill(process.pid, signal);
  };
  for (const signal of ENDING_SIGNALS) process.once(signal, endAll);
  over.addEventListener("abort", () => {
    endTree();
    for (const signal of ENDING_SIGNALS) process.off(signal, endAll);
  });

  tail.text = "";
  for (const stream of [child.stdout, child.stderr])
    stream
      ?.setEncoding("utf8")
      .on("data", (text: string) => (tail.text = (tail.text + text).slice(-OUTPUT_KEPT)));
  child.once("exit", () => {
    endTree();
    // A daemon that it started has left the group, and may hold these open for good.
    setTimeout(() => [child.stdout, child.stderr].forEach((stream) => stream?.destroy()), SECOND).unref();
  });
  const [code, signal] = (await once(child, "close").catch((error: unknown) => {
    throw new UsageError(whyNotRun(command, error));
  })) as [number | null, string];
  if (code !== 0) throw new Error(`${tail.text.trim()}\n${command} ended with ${code ?? signal}.`.trim());
}
