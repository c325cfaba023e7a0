// What each subcommand takes. The code behind it loads only when it runs, which keeps the server's start quick.
import { type Command, InvalidArgumentError, Option } from "commander";
import type { ClockControls } from "../control/client/controls";
import type { ClockInfo, MessageFilter } from "../control/shapes";
import { otherProtocols, PROTOCOLS } from "../protocols/parts";
import type { FaultRule } from "../shapes/requests";
import type { SendFlags } from "./commands/send";
import type { ClientFlags, Session } from "./commands/session";
import { addServerFlags } from "./server-flags";

type Run<OwnFlags = object> = (session: Session, args: string[], flags: OwnFlags) => Promise<void>;

const STATES = ["ready", "delayed", "leased", "buried"];
const look = (): Promise<typeof import("./commands/look")> => import("./commands/look");
const explain = (): Promise<typeof import("./commands/explain")> => import("./commands/explain");
const steer = (): Promise<typeof import("./commands/steer")> => import("./commands/steer");

export function addSubcommands(program: Command): void {
  addServerFlags(program.command("exec"))
    .description("run a command against a throwaway server, with the variables set that SDKs read")
    .usage("[options] -- <command...>")
    .argument("<command...>")
    .passThroughOptions()
    .action(async (command: string[], _, flags: Command) => (await import("./exec")).exec(command, flags));
  addServerFlags(program.command("explore"))
    .description("run a command as exec does, under each fault and each pair, until it fails")
    .usage("[options] -- <command...>")
    .argument("<command...>")
    .option("--max-faults <count>", "in one run (default: 2)", wholeNumber)
    .option("--max-runs <count>", "before giving up (default: 500)", wholeNumber)
    .option("--timeout <duration>", "after which a run counts as hung", "1m")
    .option("--replay <faults>", "run once, with the faults of a report")
    .passThroughOptions()
    .action(async (command: string[], _, flags: Command) =>
      (await import("./explore")).explore(command, flags),
    );
  program
    .command("repair")
    .description("keep what is sound in a damaged data folder, and say what is missing")
    .addOption(
      new Option("-l, --location <folder>", "the folder (default: ./.queuestone)").env("QUEUESTONE_LOCATION"),
    )
    .option("--json", "answer in JSON")
    .allowExcessArguments(false)
    .action(async (flags: object) => (await import("./repair")).repair(flags));
  addQueueCommands(program);
  client<{ limit: number }>(
    program,
    "trace <id-or-text>",
    "tell the life of each message that fits, even if it is gone",
    async (session, [search], { limit }) => (await explain()).trace(session, search!, limit),
  ).option("-n, --limit <count>", "how many", wholeNumber, 20);
  client(program, "findings", "say what is wrong with the consumers", async (session) =>
    (await explain()).findings(session),
  );
  addClockCommands(program.command("clock").description("show or change message time"));
  addFaultCommands(program.command("fault").description("list, add or remove fault rules"));

  client(
    program,
    "export [file]",
    "write everything as a seed: JSON, or YAML for a .yaml file",
    async (session, [file]) => (await import("./commands/export")).exportTo(session, file),
  );
  client<{ skipExisting?: boolean }>(
    program,
    "import <file>",
    "apply a JSON or YAML seed",
    async (session, [file], flags) => (await import("./commands/import")).importFrom(session, file!, flags),
  ).option("--skip-existing", "leave the queues that exist as they are");
  client(
    program,
    "reset",
    "remove all queues, fault rules and logs, and set the clock right",
    async (session) => (await steer()).reset(session),
  );
}

function addQueueCommands(program: Command): void {
  const add: typeof client = (...args) => located(client(...args));
  add(program, "ls", "list the queues, with their counts by state", async (session) =>
    (await look()).ls(session),
  );

  const peek: Run<MessageFilter & { limit: number }> = async (session, [queue], flags) =>
    (await look()).peek(session, queue!, flags);
  add(program, "peek <queue>", "show messages, hidden ones too", peek)
    .addOption(new Option("--state <state>", "only those in this state").choices(STATES))
    .option("--search <text>", "only those that contain this")
    .option("-n, --limit <count>", "how many", wholeNumber, 20);

  const send: Run<SendFlags> = async (session, [queue, ...texts], flags) =>
    (await import("./commands/send")).send(session, queue!, texts, flags);
  const sending = add(
    program,
    "send <queue> [text...]",
    "send each text, or each line of standard input",
    send,
  )
    .option("--base64", "encode the text")
    .option("--delay <duration>", "hide it at first, such as 30s")
    .option("--count <times>", "send it this many times", wholeNumber, 1);
  for (const { title, sendFlags } of PROTOCOLS)
    for (const { spelling, description } of sendFlags) sending.option(spelling, `${description} (${title})`);

  const tail: Run = async (session, [queue]) => (await look()).tail(session, queue);
  add(program, "tail [queue]", "follow the requests, or the messages that arrive in a queue", tail);
}

function addClockCommands(parent: Command): void {
  const add = (
    usage: string,
    description: string,
    change: (clock: ClockControls, argument: string) => Promise<ClockInfo>,
  ): Command =>
    client(parent, usage, description, async (session, [argument]) =>
      (await steer()).clock(session, (clock) => change(clock, argument!)),
    );
  add("show", "show message time (the default)", (clock) => clock.get());
  add("advance <duration>", "move it forward, such as by 31s or 7d", (clock, duration) =>
    clock.advance(duration),
  );
  client<{ patience?: string }>(
    parent,
    "run <duration>",
    "move it from event to event, letting the workers react",
    async (session, [duration], flags) => (await steer()).runClock(session, duration!, flags),
  ).option("--patience <duration>", "how long to wait for a worker that has gone silent (default: 1.5s)");
  client(parent, "peek", "say what will happen next, without moving it", async (session) =>
    (await steer()).showNextEvent(session),
  );
  add("next", "move it to when a message next appears or expires", (clock) => clock.advanceToNext());
  add("freeze", "stop it", (clock) => clock.freeze());
  add("resume", "let it run on", (clock) => clock.resume());
  add("real", "go back to real time, keeping the messages", (clock) => clock.toRealTime());
}

function addFaultCommands(parent: Command): void {
  client(parent, "ls", "list the rules, with their hits (the default)", async (session) =>
    (await steer()).listFaults(session),
  );
  located(
    client<FaultRule>(parent, "add", "add a rule", async (session, _, rule) =>
      (await steer()).addFault(session, rule),
    ),
  )
    .option("--operation <name>", "only this operation, such as PutMessage")
    .option("--queue <name>", "only this queue")
    .option("--text <text>", "only requests about a message that contains this")
    .option("--error <code>", "answer with this error, such as ServerBusy")
    .option("--latency <duration>", "wait first")
    .option("--reset", "cut the connection before the operation")
    .option("--drop-response", "cut the connection after it")
    .option("--duplicate", "deliver messages twice")
    .option("--reorder", "deliver newer messages first")
    .option("--partial", "fail part of a batch")
    .option("--after <count>", "spare this many requests first", wholeNumber)
    .option("--during <duration>", "for this much message time")
    .option("--attempts <count>", "for this many requests", wholeNumber)
    .option("--calls <count>", "for this many SDK calls, with their retries", wholeNumber)
    .option("--probability <fraction>", "with this chance, from 0 to 1", Number)
    .option("--seed <number>", "of the random choice", Number);
  client(parent, "rm <id>", "remove a rule", async (session, [id]) =>
    (await steer()).removeFaults(session, id),
  );
  client(parent, "clear", "remove all rules", async (session) =>
    (await steer()).removeFaults(session, undefined),
  );
}

/** A subcommand that talks to a running server. The first under a group is that group's default. */
function client<OwnFlags>(parent: Command, usage: string, description: string, run: Run<OwnFlags>): Command {
  const command = parent
    .command(usage, { isDefault: parent.commands.length === 0 })
    .description(description)
    .allowExcessArguments(false)
    .option("--url <url>", "the server (default: QUEUESTONE_URL, or http://127.0.0.1:10001)")
    .option("--token <token>", "the control API's token (default: QUEUESTONE_TOKEN)")
    .option("--json", "answer in JSON");
  return command.action(async () => {
    const { url, token, json, account, region, ...flags } = command.opts<
      ClientFlags & Record<string, unknown>
    >();
    const protocol = otherProtocols().find(({ name }) => flags[name])?.name as ClientFlags["protocol"];
    delete flags[protocol ?? ""];
    const session = await (
      await import("./commands/session")
    ).openSession({ url, token, json, protocol, account, region });
    await run(session, command.args, flags as OwnFlags);
  });
}

function located(command: Command): Command {
  if (command.name() !== "add")
    command.option("--region <name>", "where two regions have a queue of that name");
  for (const { name, title } of otherProtocols()) command.option(`--${name}`, `in ${title}`);
  return command.option("--account <name>", "an account other than the first");
}

function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError("It must be a whole number from 1.");
  return Number(text);
}
