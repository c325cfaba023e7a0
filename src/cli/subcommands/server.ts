import type { Command } from "commander";
import { client } from "./client";

/** Those about all that a server or a sandbox holds. */
export function addServerCommands(program: Command): void {
  client(program, "info", "show the version, the protocols and how to connect", async (session) =>
    (await import("../commands/about")).info(session),
  );
  client(
    program,
    "export [file]",
    "write everything as a seed: JSON, or YAML for a .yaml file",
    async (session, [file]) => (await import("../commands/export")).exportTo(session, file),
  );
  client<{ skipExisting?: boolean }>(
    program,
    "import <file>",
    "apply a JSON or YAML seed",
    async (session, [file], flags) => (await import("../commands/import")).importFrom(session, file!, flags),
  ).option("--skip-existing", "leave the queues that exist as they are");
  client(
    program,
    "reset",
    "remove all queues, fault rules and logs, and set the clock right",
    async (session) => (await import("../commands/steer")).reset(session),
  );
}
