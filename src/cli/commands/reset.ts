import type { Command } from "commander";
import { addClientCommand } from "../client-command";

export function addTo(program: Command): void {
  addClientCommand(
    program,
    "reset",
    "remove all queues, fault rules and logs, and set the clock right",
    async ({ emulator, say }) => {
      await emulator.reset();
      say({}, "Removed all queues, fault rules and logs, and set the clock right.");
    },
  );
}
