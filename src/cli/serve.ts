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
  const { printUrl, stopWithStdin } = command.opts<{ printUrl?: true; stopWithStdin?: true }>();
  const stopRequested = new Promise((resolve) => {
    // A second signal finds no listener, and so ends the process at once.
    process.once("SIGINT", resolve).once("SIGTERM", resolve);
    // Open input must not keep the process alive after a signal or a failed start.
    if (stopWithStdin) process.stdin.once("end", resolve).on("error", resolve).resume().unref?.();
  });
  const { startServer } = await import("../server");
  const log = consoleLog(settings, printUrl ? process.stderr : process.stdout);
  const server = await startServer({ ...settings.options, log });
  announce(server, settings, printUrl ? console.error : console.log);
  if (printUrl) console.log(server.origin);
  for (const flag of GARBAGE_COLLECTOR_FLAGS) setFlagsFromString(flag);
  await stopRequested;
  await server.stop();
}
