import type { Command } from "commander";
import { UsageError } from "../../util/errors";
import { printable } from "../../util/log";
import { type OptionalArguments, addQueueCommand } from "../client-command";
import { requestLine, messageLine } from "../wording";

export function addTo(program: Command): void {
  addQueueCommand<{ raw?: boolean }>(
    program,
    "tail [queue]",
    "follow the requests, or the messages that arrive in a queue",
    async ({ emulator, location, show }, [queue]: OptionalArguments, { raw }) => {
      let lastId: number | undefined;
      const watcher = await emulator.watch(
        (event) => {
          if (event.type === "message") show(event.data, () => messageLine(event.data, raw));
          if (event.type !== "requests" || queue !== undefined) return;
          for (const request of event.data) {
            if (lastId !== undefined && request.id > lastId + 1)
              console.error(`(${request.id - lastId - 1} requests were too quick to show)`);
            lastId = request.id;
            show(request, () => requestLine(request));
          }
        },
        { ...location, queue },
      );
      console.error(
        `Following ${queue === undefined ? "requests" : `the messages that arrive in ${printable(queue)}`}. Ctrl-C stops.`,
      );
      await watcher.ended;
      throw new UsageError("The server has gone.");
    },
  ).option("--raw", "do not decode base64");
}
