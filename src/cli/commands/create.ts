import type { Command } from "commander";
import type { SeedQueue } from "../../kit/seeds/schemas";
import { codeOf } from "../../util/errors";
import { addQueueCommand } from "../client-command";
import { jsonObject } from "../options";

type CreateFlags = { settings?: Omit<SeedQueue, "messages">; skipExisting?: boolean };

export function addTo(program: Command): void {
  addQueueCommand<CreateFlags>(
    program,
    "create <queue...>",
    "create queues",
    async ({ emulator, transport, location, say }, names, { settings: fields, skipExisting }) => {
      // It answers for each queue as it goes, so that a refusal leaves no doubt about those before it.
      const given = Object.fromEntries(Object.entries(location).filter(([, value]) => value !== undefined));
      for (const name of names) {
        const created = await transport
          .call("createQueue", { ...fields, ...given, queue: name })
          .catch((error: unknown) => {
            if (!skipExisting || codeOf(error) !== "Conflict") throw error;
          });
        const info = created ?? (await emulator.queue(name, location).info());
        say(info, created ? `Created ${name} (${info.protocol}).` : `${name} exists already.`);
      }
    },
  )
    .option("--settings <json>", `as in a seed, such as '{"metadata": {"team": "shop"}}'`, jsonObject)
    .option("--skip-existing", "leave the queues that exist as they are");
}
