import fs from "node:fs";
import path from "node:path";
import type { Command } from "commander";
import type { FunctionInfo, LogEntry } from "../../functions";
import { UsageError } from "../../util/errors";
import { printable } from "../../util/log";
import { addClientCommand } from "../client-command";
import { interruptibly } from "../interruption";

export function addTo(program: Command): void {
  addClientCommand<{ setting?: string[] }>(
    program,
    "functions <folder>",
    "run the queue triggers of a Node.js Azure Functions app",
    async ({ emulator, origin, say }, [given], { setting = [] }) => {
      const { startFunctions } = await import("../../functions");
      const folder = path.resolve(given);
      const onLog = (entry: LogEntry): void =>
        say(entry, `[${entry.function ?? "app"}] ${entry.level}: ${entry.text}`);
      // As under the Functions host, the app's relative paths start at its folder.
      if (fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory()) process.chdir(folder);
      await interruptibly(async (signal) => {
        const stopping = new Promise((resolve) => signal.addEventListener("abort", resolve));
        const app = await startFunctions(folder, emulator, { settings: settingsIn(setting), onLog });
        try {
          for (const info of app.functions) console.error(printable(`${info.name}: ${describe(info)}`));
          if (!app.functions.some(({ state }) => state === "listening"))
            throw new UsageError("The app has no queue trigger to run.");
          console.error(`Running against ${origin}. Ctrl-C stops.`);
          await Promise.race([stopping, app.finished]);
          if (!signal.aborted)
            throw new UsageError("The app has ended: either the server has gone, or the app keeps crashing.");
        } finally {
          await app.stop();
        }
      });
    },
  ).option(
    "--setting <name=value>",
    "one that wins over local.settings.json; repeatable",
    (one, earlier: string[] = []) => [...earlier, one],
  );
}

function settingsIn(pairs: string[]): Record<string, string> {
  const entries = pairs.map((pair): [string, string] => {
    const [, name, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (name === undefined)
      throw new UsageError("--setting needs a name and a value, as in --setting QUEUE=orders.");
    return [name, value!];
  });
  return Object.fromEntries(entries);
}

function describe({ state, queue, trigger }: FunctionInfo): string {
  if (state === "listening") return `reads the queue ${queue}`;
  return state === "disabled" ? "disabled" : `not run, since its trigger is ${trigger}`;
}
