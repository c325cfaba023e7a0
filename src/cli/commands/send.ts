import { buffer } from "node:stream/consumers";
import type { MessageDescription } from "../../control/types";
import { UsageError } from "../../support/errors";
import { plural } from "../../support/plural";
import { Progress } from "../output";
import { partsOf } from "./parts";
import type { Session } from "./session";

export type SendFlags = Pick<MessageDescription, "base64" | "delay" | "ttl" | "group"> & { count: number };

export async function send(
  { emulator, location, show }: Session,
  name: string,
  texts: string[],
  flags: SendFlags,
): Promise<void> {
  const { base64, delay, ttl, group, count } = flags;
  const queue = emulator.queue(name, location);
  await queue.info();
  const messages = (texts.length > 0 ? texts : await linesOfInput()).map((text) => ({
    text,
    base64,
    delay,
    ttl,
    group,
  }));
  const progress = new Progress("Sent", messages.length * count);
  let sent = 0;
  let offered = 0;
  for (const part of partsOf(repeated(messages, count))) {
    sent += await queue.send(part).catch((error: Error) => {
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
  const bytes = await buffer(process.stdin);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes).split(/\r?\n/).filter(Boolean);
  } catch {
    throw new UsageError("The input is not UTF-8.");
  }
}

function* repeated<Item>(items: Item[], times: number): Generator<Item> {
  for (let round = 0; round < times; round++) yield* items;
}
