import type { Command } from "commander";
import { describeFindings } from "../../kit/history/wording";
import { addClientCommand } from "../client-command";

export function addTo(program: Command): void {
  addClientCommand(
    program,
    "findings",
    "say what is wrong with the consumers",
    async ({ emulator, show }) => {
      const found = await emulator.findings();
      show(found, () => describeFindings(found) || "No findings.");
    },
  );
}
