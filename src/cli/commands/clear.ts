import type { Command } from "commander";
import { printable } from "../../util/log";
import { plural } from "../../util/plural";
import { addQueueCommand } from "../client-command";

export function addTo(program: Command): void {
  addQueueCommand(
    program,
    "clear <queue>",
    "delete all its messages, hidden ones too",
    async ({ emulator, location, show }, [name]) => {
      const queue = emulator.queue(name, location);
      const { protocol, counts } = await queue.info();
      await queue.clear();
      show({ count: counts.total }, () =>
        printable(`Cleared ${plural(counts.total, "message")} from ${name} (${protocol}).`),
      );
    },
  );
}
