import { setFlagsFromString } from "node:v8";
import type { Command } from "commander";
import { announce } from "./banner";
import { consoleLog } from "./console-log";
import { readServerSettings } from "./server-flags";

export async function serve(command: Command): Promise<void> {
  const settings = readServerSettings(command);
  // A second signal finds no listener, and so ends the process at once.
  const stopRequested = new Promise((resolve) => process.once("SIGINT", resolve).once("SIGTERM", resolve));
  const { startServer } = await import("../server");
  const server = await startServer({ ...settings.options, log: consoleLog(settings, process.stdout) });
  announce(server, settings);
  // A full collection under load can convince V8 that requests live long, which then costs a fifth of the rate.
  setFlagsFromString("--no-allocation-site-pretenuring");
  await stopRequested;
  await server.stop();
}
