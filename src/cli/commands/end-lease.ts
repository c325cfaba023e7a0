import type { Command } from "commander";
import type { EndedLease } from "../../kit/queues/schemas";
import { printable } from "../../util/log";
import { addQueueCommand } from "../client-command";

export function addTo(program: Command): void {
  addQueueCommand(
    program,
    "end-lease <queue> <id...>",
    "make leased or delayed messages ready now",
    async ({ transport, location, show }, [queue, ...ids]) => {
      const messages = await transport.call("endLeases", { ...location, queue, ids });
      const hidden = messages.filter(({ state }) => state === "leased" || state === "delayed");
      const outcomeOf = ({ id, state }: EndedLease): string => {
        if (state === "buried") return `${id} is buried. \`queuestone kick\` makes it ready.`;
        if (state === "damaged") return `${id} is damaged, and is set aside.`;
        return state === "ready" ? `${id} was ready already.` : `${id} is no longer ${state}.`;
      };
      show({ count: hidden.length }, () => messages.map(outcomeOf).map(printable).join("\n"));
    },
  );
}
