import type { Command } from "commander";
import { formatDuration } from "../../util/duration";
import { printable } from "../../util/log";
import { plural } from "../../util/plural";
import { addQueueCommand } from "../client-command";

export function addTo(program: Command): void {
  addQueueCommand(
    program,
    "settings <queue>",
    "show its settings, and its links to dead-letter queues",
    async ({ transport, location, show }, [name]) => {
      const found = await transport.call("getQueueSettings", { ...location, queue: name });
      const { deadLetterQueue: target, deadLetterSources, retentionMs, pausedUntil } = found;
      const lines = [
        `Settings besides the defaults: ${JSON.stringify(found.settings)}`,
        retentionMs !== undefined && `Messages are kept for ${formatDuration(retentionMs)}.`,
        pausedUntil && `It is paused until ${pausedUntil}.`,
        target && `A message goes to ${target.name} after ${plural(target.maxReceives, "receive")}.`,
        ...deadLetterSources.map((source) => `It takes the dead letters of ${source.name}.`),
      ];
      show(found, () => lines.flatMap((line) => (line ? printable(line) : [])).join("\n"));
    },
  );
}
