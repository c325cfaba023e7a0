import type { Command } from "commander";
import { describeFindings, notableGaps } from "../../kit/history/wording";
import { addClientCommand } from "../client-command";

export function addTo(program: Command): void {
  addClientCommand(
    program,
    "findings",
    "say what is wrong with the consumers",
    async ({ emulator, transport, show }) => {
      const found = await emulator.findings();
      show(found, () => describeFindings(found) || "No findings.");
      // No message has an empty id, so this asks only where history begins.
      const { gaps } = await transport.call("trace", { id: "" });
      for (const { text } of notableGaps(gaps, true)) console.error(text);
    },
  );
}
