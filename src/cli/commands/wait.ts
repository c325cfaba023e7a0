import { type Command, Option } from "commander";
import type { MessageFilter } from "../../kit/queues/schemas";
import { type CommandArguments, addQueueCommand } from "../client-command";
import { withFilterOptions } from "../options";
import type { Session } from "../session";
import { messageLine } from "../wording";

type WaitFlags = MessageFilter & { drained?: boolean; timeout: string; raw?: boolean };

export function addTo(program: Command): void {
  const drained = new Option("--drained", "until no message is left, hidden ones included");
  withFilterOptions(
    addQueueCommand(program, "wait <queue>", "wait for a message, or until the queue is empty", wait),
  )
    .addOption(drained.conflicts(["state", "search"]))
    .option("--timeout <duration>", "in real time, after which it fails", "30s");
}

async function wait(
  { transport, location, show, say }: Session,
  [name]: CommandArguments,
  { drained, raw, ...wanted }: WaitFlags,
): Promise<void> {
  const input = { ...location, ...wanted, queue: name };
  if (drained) {
    await transport.call("waitUntilDrained", input);
    return say({}, `${name} is empty.`);
  }
  const message = await transport.call("waitForMessage", input);
  show(message, () => messageLine(message, raw));
}
