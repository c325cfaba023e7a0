import type { Command } from "commander";
import { client } from "./client";

const sandboxes = (): Promise<typeof import("../commands/sandboxes")> => import("../commands/sandboxes");

export function addSandboxCommands(parent: Command): void {
  const add: typeof client = (group, usage, description, run) =>
    client(group, usage, description, run, { leavesSandbox: true });
  add(parent, "ls", "list their URLs (the default)", async (session) => (await sandboxes()).list(session));
  add<{ env?: boolean }>(
    parent,
    "create",
    "create one, and print its URL for --url",
    async (session, _, { env }) => (await sandboxes()).create(session, env),
  ).option("--env", "print the variables that SDKs read, for a POSIX shell's eval");
  add(parent, "rm <id-or-url>", "remove one, and all that it holds", async (session, [name]) =>
    (await sandboxes()).remove(session, name!),
  );
}
