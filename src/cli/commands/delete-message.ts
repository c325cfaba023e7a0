import type { Command } from "commander";
import { plural } from "../../util/plural";
import { addQueueCommand } from "../client-command";

/** Not an argument of "delete", where an empty shell variable would take the whole queue. */
export function addTo(program: Command): void {
  addQueueCommand(
    program,
    "delete-message <queue> <id...>",
    "delete messages, without a receipt",
    async ({ transport, location, say }, [queue, ...ids]) => {
      const { count } = await transport.call("deleteMessages", { ...location, queue, ids });
      say({ count }, `Deleted ${plural(count, "message")} from ${queue}.`);
    },
  );
}
