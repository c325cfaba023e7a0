import { type Command, Option } from "commander";
import type { CreateFlags, WaitFlags } from "../commands/queues";
import { queueClient } from "./client";
import { filtered } from "./messages";
import { jsonObject } from "./values";

const queues = (): Promise<typeof import("../commands/queues")> => import("../commands/queues");
const look = (): Promise<typeof import("../commands/look")> => import("../commands/look");

export function addQueueCommands(program: Command): void {
  queueClient(program, "ls", "list the queues, with their counts by state", async (session) =>
    (await look()).ls(session),
  );
  queueClient<CreateFlags>(program, "create <queue...>", "create queues", async (session, names, flags) =>
    (await queues()).create(session, names, flags),
  )
    .option("--settings <json>", `as in a seed, such as '{"metadata": {"team": "shop"}}'`, jsonObject)
    .option("--skip-existing", "leave the queues that exist as they are");
  queueClient(
    program,
    "settings <queue>",
    "show its settings, and its links to dead-letter queues",
    async (session, [name]) => (await queues()).settings(session, name!),
  );
  queueClient(program, "delete <queue>", "delete a queue, with its messages", async (session, [name]) =>
    (await queues()).remove(session, name!),
  );
  queueClient(program, "clear <queue>", "delete all its messages, hidden ones too", async (session, [name]) =>
    (await queues()).clear(session, name!),
  );
  filtered(
    queueClient<WaitFlags>(
      program,
      "wait <queue>",
      "wait for a message, or until the queue is empty",
      async (session, [name], flags) => (await queues()).wait(session, name!, flags),
    ),
  )
    .addOption(
      new Option("--drained", "until no message is left, hidden ones included").conflicts([
        "state",
        "search",
      ]),
    )
    .option("--timeout <duration>", "in real time, after which it fails", "30s");
}
