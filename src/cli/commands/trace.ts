import type { Command } from "commander";
import { NOTHING_FOUND, notableGaps, storyOf } from "../../kit/history/wording";
import { addClientCommand } from "../client-command";
import { limitOption } from "../options";

export function addTo(program: Command): void {
  addClientCommand<{ limit: number; full?: boolean; json?: boolean }>(
    program,
    "trace <id-or-text>",
    "tell the life of each message that fits, even if it is gone",
    async ({ emulator, show }, [search], { limit, full, json }) => {
      const traces = await emulator.trace(search, { limit });
      const isInFull = full ?? traces.some(({ id }) => id === search);
      const notes = notableGaps(traces.gaps, traces.length > 0).map(({ kind, text }) =>
        kind === "limit" && traces.length === limit ? `${text} --limit shows more.` : text,
      );
      show(traces, () => storyOf(traces, isInFull) || [NOTHING_FOUND, ...notes].join("\n"));
      if (traces.length > 0 || json) for (const note of notes) console.error(note);
    },
  )
    .option("--full", "show each one's whole text, as a whole id does")
    .addOption(limitOption());
}
