import { isUtf8 } from "node:buffer";
import fs from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { type Command, Option } from "commander";
import type { MessageDescription } from "../../kit/seeds/schemas";
import { PROTOCOLS } from "../../protocols/parts";
import { inWholeList } from "../../util/control-error";
import { messageOf, UsageError } from "../../util/errors";
import { plural } from "../../util/plural";
import { utf8Of } from "../../util/utf8";
import { partsOf, unitsOfMessage } from "../parts";
import { type CommandArguments, addQueueCommand } from "../client-command";
import { jsonObject, wholeNumber } from "../options";
import { MessageProgress } from "../output";
import type { Session } from "../session";

const SLICES_PER_SEND = 10;

type SendFlags = MessageDescription & { count: number; file?: string };

export function addTo(program: Command): void {
  const command = addQueueCommand(
    program,
    "send <queue> [text...]",
    "send each text, or each line of standard input",
    send,
  )
    .option("--file <path>", 'send all of this file as one message, or of standard input for "-"')
    .option("--base64", "encode the text")
    .addOption(
      new Option(
        "--binary",
        "send the bytes that the text is the base64 of, where bodies may be binary",
      ).conflicts("base64"),
    )
    .option("--delay <duration>", "hide it at first, such as 30s")
    .option("--buried", "bury it, where the service has that state")
    .option("--count <times>", "send it this many times", wholeNumber, 1);
  for (const { title, sendFlags } of PROTOCOLS)
    for (const { spelling, description } of sendFlags) {
      const option = new Option(spelling, `${description} (${title})`);
      command.addOption(spelling.endsWith("<json>") ? option.argParser(jsonObject) : option);
    }
}

async function send(
  { emulator, location, say }: Session,
  [name, ...texts]: CommandArguments,
  flags: SendFlags,
): Promise<void> {
  const { count, file, ...fields } = flags;
  if (file !== undefined && texts.length > 0) throw new UsageError("Give either texts or --file, not both.");
  const queue = emulator.queue(name, location);
  const { protocol } = await queue.info();
  const messages =
    file !== undefined
      ? [messageOfBytes(await bytesOf(file), fields, protocol)]
      : (texts.length > 0 ? texts : await linesOfInput()).map((text) => ({ text, ...fields }));
  const progress = new MessageProgress("Sent", messages.length * count);
  let sent = 0;
  let offered = 0;
  for (const part of partsOf(
    repeated(messages, count),
    (message) => unitsOfMessage(message) / SLICES_PER_SEND,
  )) {
    sent += await queue.send(part).catch((error: Error) => {
      progress.finish();
      if (offered === 0) throw error;
      const cause = messageOf(inWholeList(error, "messages", "messages", offered));
      throw new UsageError(`After ${plural(sent, "message")} had been sent: ${cause}`);
    });
    offered += part.length;
    progress.update(offered);
  }
  progress.finish();
  const duplicates = offered - sent;
  const dropped = duplicates > 0 ? `, and dropped ${plural(duplicates, "duplicate")}` : "";
  say({ count: sent, duplicates }, `Sent ${plural(sent, "message")} to ${name}${dropped}.`);
}

function bytesOf(file: string): Promise<Buffer> {
  return (file === "-" ? buffer(process.stdin) : fs.readFile(file)).catch((error: unknown) => {
    throw new UsageError(`Cannot read the file: ${messageOf(error)}`);
  });
}

function messageOfBytes(
  bytes: Buffer,
  { base64, ...fields }: MessageDescription,
  protocol: string,
): MessageDescription {
  if (base64) return { ...fields, text: bytes.toString("base64") };
  if (isUtf8(bytes) && !fields.binary) return { ...fields, text: bytes.toString() };
  if (!PROTOCOLS.some(({ name, messageFields }) => name === protocol && "binary" in messageFields))
    throw new UsageError("This queue takes only UTF-8 text. --base64 sends the file encoded.");
  return { ...fields, text: bytes.toString("base64"), binary: true };
}

async function linesOfInput(): Promise<string[]> {
  if (process.stdin.isTTY)
    throw new UsageError("Give the text after the queue's name, or pipe in one message a line.");
  const text = utf8Of(await buffer(process.stdin));
  if (text === undefined)
    throw new UsageError("The input is not UTF-8. `--file -` sends all of it as one message.");
  return text.split(/[\r\n]/).filter((line) => line.trim() !== "");
}

function* repeated<Item>(items: Item[], times: number): Generator<Item> {
  for (let round = 0; round < times; round++) yield* items;
}
