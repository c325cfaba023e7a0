import { type Command, Option } from "commander";
import type { MoveOptions } from "../../kit/queues/schemas";
import { PROTOCOLS } from "../../protocols/parts";
import type { PeekFlags } from "../commands/look";
import type { SendFlags } from "../commands/send";
import { queueClient } from "./client";
import { wholeNumber } from "./values";

const STATES = ["ready", "delayed", "leased", "buried"];
const look = (): Promise<typeof import("../commands/look")> => import("../commands/look");
const messages = (): Promise<typeof import("../commands/messages")> => import("../commands/messages");

export function addMessageCommands(program: Command): void {
  addSend(program);
  filtered(
    queueClient<PeekFlags>(
      program,
      "peek <queue>",
      "list messages, hidden ones too",
      async (session, [queue], flags) => (await look()).peek(session, queue!, flags),
    ),
  ).option("-n, --limit <count>", "how many", wholeNumber, 20);
  queueClient<{ raw?: boolean }>(
    program,
    "show <queue> <id>",
    "show one message in full",
    async (session, [queue, id], { raw }) => (await look()).showMessage(session, queue!, id!, raw),
  ).addOption(new Option("--raw", "write only its body, exactly, to a file or a pipe").conflicts("json"));
  queueClient<MoveOptions>(
    program,
    "move <from> <to> [id...]",
    "move all messages, or these, to another queue",
    async (session, [from, to, ...ids], flags) => (await messages()).move(session, from!, to!, ids, flags),
  )
    .addOption(stateOption())
    .option("--dead-lettered-from <queue>", "only those that came from this queue")
    .option("--keep-dequeue-count", "do not start their counts again");
  queueClient(
    program,
    "end-lease <queue> <id...>",
    "make leased or delayed messages ready now",
    async (session, [queue, ...ids]) => (await messages()).endLease(session, queue!, ids),
  );
  queueClient(
    program,
    "kick <queue> [id...]",
    "make all buried messages, or these, ready",
    async (session, [queue, ...ids]) => (await messages()).kick(session, queue!, ids),
  );
  // Not an argument of "delete", where an empty shell variable would take the whole queue.
  queueClient(
    program,
    "delete-message <queue> <id...>",
    "delete messages, without a receipt",
    async (session, [queue, ...ids]) => (await messages()).remove(session, queue!, ids),
  );
}

function addSend(program: Command): void {
  const send = queueClient<SendFlags>(
    program,
    "send <queue> [text...]",
    "send each text, or each line of standard input",
    async (session, [queue, ...texts], flags) =>
      (await import("../commands/send")).send(session, queue!, texts, flags),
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
    for (const { spelling, description } of sendFlags) send.option(spelling, `${description} (${title})`);
}

/** The options of a subcommand that picks messages and prints them. */
export function filtered(command: Command): Command {
  return command
    .addOption(stateOption())
    .option("--search <text>", "only those that contain this")
    .option("--raw", "do not decode base64");
}

function stateOption(): Option {
  return new Option("--state <state>", "only those in this state").choices(STATES);
}
