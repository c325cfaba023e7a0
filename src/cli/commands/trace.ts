import type { Command } from "commander";
import { storyOf } from "../../kit/history/wording";
import { addClientCommand } from "../client-command";
import { limitOption } from "../options";

export function addTo(program: Command): void {
  addClientCommand<{ limit: number }>(
    program,
    "trace <id-or-text>",
    "tell the life of each message that fits, even if it is gone",
    async ({ emulator, show }, [search], { limit }) => {
      const traces = await emulator.trace(search, { limit });
      show(traces, () => storyOf(traces) || "No message has that id or text.");
      if (traces.complete) return;
      console.error(
        traces.length === limit
          ? "More may fit. --limit shows more."
          : "The history is incomplete: its oldest events are gone.",
      );
    },
  ).addOption(limitOption());
}
