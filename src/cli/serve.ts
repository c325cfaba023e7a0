import { announce } from "./banner";
import { consoleLog } from "./console-log";
import { type Flags, readServerSettings } from "./server-flags";

export async function serve(flags: Flags): Promise<void> {
  const settings = readServerSettings(flags, process.env);
  // A second signal finds no listener, and so ends the process at once.
  const stopRequested = new Promise((resolve) => process.once("SIGINT", resolve).once("SIGTERM", resolve));
  const { startServer } = await import("../server");
  const server = await startServer({ ...settings.options, log: consoleLog(settings, process.stdout) });
  announce(server, settings);
  await stopRequested;
  await server.stop();
}
