import type { Command } from "commander";
import type { SeedQueue } from "../../kit/seeds/schemas";
import { QUEUE_UNITS, UNITS_PER_SLICE } from "../../util/slices";
import { addQueueCommand } from "../client-command";
import { jsonObject } from "../options";

const NAMES_PER_CALL = Math.floor(UNITS_PER_SLICE / QUEUE_UNITS);

type CreateFlags = { settings?: Omit<SeedQueue, "messages">; skipExisting?: boolean };

export function addTo(program: Command): void {
  addQueueCommand<CreateFlags>(
    program,
    "create <queue...>",
    "create queues",
    async ({ transport, location, sayAll }, names, { settings: fields, skipExisting }) => {
      const given = Object.fromEntries(Object.entries(location).filter(([, value]) => value !== undefined));
      // The server stops before a queue that it would refuse, so the error comes after the news of those before it.
      for (let done = 0; done < names.length;) {
        const part = names.slice(done, done + NAMES_PER_CALL);
        const results = await transport.call("createQueues", {
          ...fields,
          ...given,
          names: part,
          skipExisting,
        });
        sayAll(
          results.map(({ queue, isNew }) => [
            queue,
            isNew ? `Created ${queue.name} (${queue.protocol}).` : `${queue.name} exists already.`,
          ]),
        );
        done += results.length;
      }
    },
  )
    .option("--settings <json>", `as in a seed, such as '{"metadata": {"team": "shop"}}'`, jsonObject)
    .option("--skip-existing", "leave the queues that exist as they are");
}
