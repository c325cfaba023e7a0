import type { Command } from "commander";
import type { MoveOptions } from "../../kit/queues/schemas";
import { UsageError } from "../../util/errors";
import { plural } from "../../util/plural";
import type { LocatedError } from "../advice";
import { type CommandArguments, addQueueCommand } from "../client-command";
import { stateOption } from "../options";
import type { Session } from "../session";

export function addTo(program: Command): void {
  addQueueCommand(program, "move <from> <to> [id...]", "move all messages, or these, to another queue", move)
    .addOption(stateOption())
    .option("--dead-lettered-from <queue>", "only those that came from this queue")
    .option("--keep-dequeue-count", "do not start their counts again");
}

async function move(
  { emulator, transport, location, say }: Session,
  [from, to, ...ids]: CommandArguments,
  options: MoveOptions,
): Promise<void> {
  if (from === to) throw new UsageError("The two queues must differ.");
  const { protocol, region } = await emulator.queue(from, location).info();
  const { count, leased } = await transport
    .call("moveMessages", { ...location, ...options, queue: from, to, ids: ids.length > 0 ? ids : undefined })
    .catch((error: Error) => {
      // A missing target has to be created beside the source, wherever that turned out to be.
      throw Object.assign(error, {
        location: { protocol, region: region ?? location.region },
      } satisfies LocatedError);
    });
  say({ count }, `Moved ${plural(count, "message")} from ${from} to ${to}.`);
  if (leased > 0)
    console.error(
      `Warning: workers held ${leased} of them, whose work may now be done twice. --state ready leaves those.`,
    );
}
