import type { Command } from "commander";
import type { MessageInfo } from "../../kit/queues/schemas";
import { printable } from "../../util/log";
import { addQueueCommand } from "../client-command";
import { findMessages } from "../session";

export function addTo(program: Command): void {
  addQueueCommand(
    program,
    "end-lease <queue> <id...>",
    "make leased or delayed messages ready now",
    async ({ emulator, location, show }, [name, ...ids]) => {
      const queue = emulator.queue(name, location);
      const messages = await findMessages(queue, ids);
      const hidden = messages.filter(({ state }) => state === "leased" || state === "delayed");
      for (const { id } of hidden) await queue.endLease(id);
      const outcomeOf = ({ id, state }: MessageInfo): string => {
        if (state === "buried") return `${id} is buried. \`queuestone kick\` makes it ready.`;
        return state === "ready" ? `${id} was ready already.` : `${id} is no longer ${state}.`;
      };
      show({ count: hidden.length }, () => messages.map(outcomeOf).map(printable).join("\n"));
    },
  );
}
