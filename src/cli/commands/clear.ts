import type { Command } from "commander";
import { plural } from "../../util/plural";
import { addQueueCommand } from "../client-command";

export function addTo(program: Command): void {
  addQueueCommand(
    program,
    "clear <queue>",
    "delete all its messages, hidden ones too",
    async ({ emulator, location, say }, [name]) => {
      const queue = emulator.queue(name, location);
      const { protocol, counts } = await queue.info();
      await queue.clear();
      say({ count: counts.total }, `Cleared ${plural(counts.total, "message")} from ${name} (${protocol}).`);
    },
  );
}
