import type { Command } from "commander";
import { plural } from "../../util/plural";
import { addQueueCommand } from "../client-command";
import { findMessages } from "../session";

/** Not an argument of "delete", where an empty shell variable would take the whole queue. */
export function addTo(program: Command): void {
  addQueueCommand(
    program,
    "delete-message <queue> <id...>",
    "delete messages, without a receipt",
    async ({ emulator, location, say }, [name, ...ids]) => {
      const queue = emulator.queue(name, location);
      const messages = await findMessages(queue, ids);
      for (const { id } of messages) await queue.deleteMessage(id);
      say({ count: messages.length }, `Deleted ${plural(messages.length, "message")} from ${name}.`);
    },
  );
}
