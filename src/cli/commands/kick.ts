import type { Command } from "commander";
import { plural } from "../../util/plural";
import { addQueueCommand } from "../client-command";

export function addTo(program: Command): void {
  addQueueCommand(
    program,
    "kick <queue> [id...]",
    "make all buried messages, or these, ready",
    async ({ emulator, location, say }, [name, ...ids]) => {
      const count = await emulator.queue(name, location).kick(ids.length > 0 ? ids : undefined);
      say({ count }, `Kicked ${plural(count, "buried message")} in ${name}.`);
    },
  );
}
