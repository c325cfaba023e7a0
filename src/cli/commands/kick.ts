import type { Command } from "commander";
import { printable } from "../../util/log";
import { plural } from "../../util/plural";
import { addQueueCommand } from "../client-command";

export function addTo(program: Command): void {
  addQueueCommand(
    program,
    "kick <queue> [id...]",
    "make all buried messages, or these, ready",
    async ({ emulator, location, show }, [name, ...ids]) => {
      const count = await emulator.queue(name, location).kick(ids.length > 0 ? ids : undefined);
      show({ count }, () => printable(`Kicked ${plural(count, "buried message")} in ${name}.`));
    },
  );
}
