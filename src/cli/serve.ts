import { setFlagsFromString } from "node:v8";
import type { Command } from "commander";
import { announce } from "./banner";
import { consoleLog } from "./console-log";
import { readServerSettings } from "./server-flags";

/** Only for a process that is ours alone, and only once it has loaded. */
const GARBAGE_COLLECTOR_FLAGS = [
  // A full collection under load can convince V8 that requests live long, which then costs a fifth of the rate.
  "--no-allocation-site-pretenuring",
  // By default the heap may grow to four times the backlog before forgotten history is collected.
  "--heap-growing-percent=50",
];

export async function serve(command: Command): Promise<void> {
  const settings = readServerSettings(command);
  // A second signal finds no listener, and so ends the process at once.
  const stopRequested = new Promise((resolve) => process.once("SIGINT", resolve).once("SIGTERM", resolve));
  const { startServer } = await import("../server");
  const server = await startServer({ ...settings.options, log: consoleLog(settings, process.stdout) });
  announce(server, settings);
  for (const flag of GARBAGE_COLLECTOR_FLAGS) setFlagsFromString(flag);
  await stopRequested;
  await server.stop();
}
