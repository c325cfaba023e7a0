import type { Command } from "commander";
import type { RequestFilter } from "../../kit/history/schemas";
import { addClientCommand } from "../client-command";
import { limitOption } from "../options";
import { requestLine } from "../wording";

export function addTo(program: Command): void {
  addClientCommand<RequestFilter & { limit: number }>(
    program,
    "requests [queue]",
    "list the latest requests",
    async ({ emulator, show }, [queue], { limit, ...filter }) => {
      const all = await emulator.requests({ ...filter, queue });
      const latest = all.slice(-limit);
      const none =
        (queue ?? filter.operation)
          ? `None of the latest ${filter.refused ? "refusals" : "requests"} fits.`
          : filter.refused
            ? "No request has been refused."
            : "No requests.";
      show(latest, () => latest.map(requestLine).join("\n") || none);
      if (all.length > limit) console.error(`These are the last of ${all.length}. --limit shows more.`);
    },
  )
    .option("--operation <name>", "only this operation")
    .option("--refused", "only those that did not succeed")
    .addOption(limitOption());
}
