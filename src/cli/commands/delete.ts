import type { Command } from "commander";
import { plural } from "../../util/plural";
import { addQueueCommand } from "../client-command";

export function addTo(program: Command): void {
  addQueueCommand(
    program,
    "delete <queue>",
    "delete a queue, with its messages",
    async ({ emulator, location, say }, [name]) => {
      const queue = emulator.queue(name, location);
      const { protocol, counts } = await queue.info();
      await queue.delete();
      say({ count: counts.total }, `Deleted ${name} (${protocol}), with ${plural(counts.total, "message")}.`);
    },
  );
}
