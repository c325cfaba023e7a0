import { type Command, Option } from "commander";
import type { MessageInfo } from "../../kit/queues/schemas";
import { UsageError } from "../../util/errors";
import { printable } from "../../util/log";
import { addQueueCommand } from "../client-command";
import { printableLines } from "../output";
import { bodyOf } from "../wording";

export function addTo(program: Command): void {
  addQueueCommand<{ raw?: boolean }>(
    program,
    "show <queue> <id>",
    "show one message in full",
    async ({ emulator, location, show }, [name, id], { raw }) => {
      if (raw && process.stdout.isTTY)
        throw new UsageError(
          "--raw writes bytes that could drive a terminal. Add `> FILE`, or leave it out.",
        );
      const message = await emulator.queue(name, location).message(id);
      if (raw) process.stdout.write(Buffer.from(message.text, message.binary ? "base64" : "utf8"));
      else show(message, () => describeInFull(message));
    },
  ).addOption(new Option("--raw", "write only its body, exactly, to a file or a pipe").conflicts("json"));
}

/** Whatever fields its protocol has, and then its body. */
function describeInFull(message: MessageInfo): string {
  const { text, form } = bodyOf(message);
  const fields = Object.entries({ ...message, text: undefined, binary: undefined, storedAs: form })
    .filter(([, value]) => value !== undefined && value !== null)
    .map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`);
  return [...fields.map(printable), "", printableLines(text)].join("\n");
}
