import type { Command } from "commander";
import { plural } from "../../util/plural";
import { addClientCommand } from "../client-command";
import { tableOf } from "../output";

export function addTo(program: Command): void {
  addClientCommand(
    program,
    "transactions",
    "count what the real service would bill",
    async ({ emulator, show }) => {
      const billed = await emulator.transactions();
      const operations = Object.entries(billed.operations);
      show(billed, () => {
        if (operations.length === 0) return "No transactions.";
        const rows = tableOf(operations, {
          OPERATION: ([name]) => name,
          TRANSACTIONS: ([, { count }]) => count,
          REFUSED: ([, { refused }]) => refused,
          "EMPTY POLLS": ([, { emptyPolls }]) => emptyPolls,
        });
        return `${rows}\n${plural(billed.total, "transaction")} in all, with ${plural(billed.emptyPolls, "empty poll")}.`;
      });
    },
  );
}
