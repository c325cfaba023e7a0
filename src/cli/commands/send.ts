import { buffer } from "node:stream/consumers";
import type { MessageDescription } from "../../control/shapes";
import { UsageError } from "../../support/errors";
import { plural } from "../../support/plural";
import { utf8Of } from "../../support/utf8";
import { MessageProgress } from "../output";
import { partsOf } from "./parts";
import type { Session } from "./session";

export type SendFlags = MessageDescription & { count: number };

export async function send(
  { emulator, location, show }: Session,
  name: string,
  texts: string[],
  flags: SendFlags,
): Promise<void> {
  const { count, ...fields } = flags;
  const queue = emulator.queue(name, location);
  await queue.info();
  const messages = (texts.length > 0 ? texts : await linesOfInput()).map((text) => ({ text, ...fields }));
  const progress = new MessageProgress("Sent", messages.length * count);
  let sent = 0;
  let offered = 0;
  for (const part of partsOf(repeated(messages, count))) {
    sent += await queue.send(part).catch((error: Error) => {
      progress.finish();
      throw sent > 0
        ? new UsageError(`After ${plural(sent, "message")} had been sent: ${error.message}`)
        : error;
    });
    offered += part.length;
    progress.update(offered);
  }
  progress.finish();
  const duplicates = offered - sent;
  const dropped = duplicates > 0 ? `, and dropped ${plural(duplicates, "duplicate")}` : "";
  show({ count: sent, duplicates }, () => `Sent ${plural(sent, "message")} to ${name}${dropped}.`);
}

async function linesOfInput(): Promise<string[]> {
  if (process.stdin.isTTY)
    throw new UsageError("Give the text after the queue's name, or pipe in one message a line.");
  const text = utf8Of(await buffer(process.stdin));
  if (text === undefined) throw new UsageError("The input is not UTF-8.");
  return text.split(/\r?\n/).filter(Boolean);
}

function* repeated<Item>(items: Item[], times: number): Generator<Item> {
  for (let round = 0; round < times; round++) yield* items;
}
