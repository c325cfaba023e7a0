// What the subcommands that talk to a running server have in common.
import { type Command, Option } from "commander";
import { PROTOCOLS } from "../protocols/parts";
import { unknownCommand } from "./advised-error";
import { withAdvice } from "./advice";
import type { ClientFlags } from "./server-url";
import { openSession, type Session } from "./session";

/** Commander has checked that those which the usage requires are there. */
export type CommandArguments = [string, string, ...string[]];
export type OptionalArguments = (string | undefined)[];

type Action<OwnFlags> = (session: Session, args: CommandArguments, flags: OwnFlags) => Promise<void>;

/** The first under a group is that group's default. `fixed` is what its user cannot choose. */
export function addClientCommand<OwnFlags>(
  parent: Command,
  usage: string,
  description: string,
  run: Action<OwnFlags>,
  fixed: ClientFlags = {},
): Command {
  const isDefault = parent.parent !== null && parent.commands.length === 0;
  const command = parent
    .command(usage, { isDefault })
    .description(description)
    .allowExcessArguments(isDefault)
    .option("--url <url>", "the server (default: QUEUESTONE_URL, or http://127.0.0.1:10001)")
    .option("--token <token>", "the control API's token (default: QUEUESTONE_TOKEN)")
    .option("--json", "answer in JSON");
  return command.action(async () => {
    // A group hands its default whatever word it does not know.
    if (isDefault && command.args.length > 0) throw unknownCommand(command.args[0]!, parent.name());
    const { url, token, json, account, region, ...flags } = command.opts<
      ClientFlags & Record<string, unknown>
    >();
    const protocol = PROTOCOLS.find(({ name }) => flags[name])?.name as ClientFlags["protocol"];
    delete flags[protocol ?? ""];
    const common = { url, token, json, protocol, account, region, ...fixed };
    try {
      await run(await openSession(common), command.args as CommandArguments, flags as OwnFlags);
    } catch (error) {
      throw withAdvice(error, command, common);
    }
  });
}

/** A subcommand about a queue, with the options that say where that is. */
export function addQueueCommand<OwnFlags>(
  parent: Command,
  usage: string,
  description: string,
  run: Action<OwnFlags>,
): Command {
  return withAccountOptions(addClientCommand(parent, usage, description, run)).option(
    "--region <name>",
    "where two regions have a queue of that name",
  );
}

export function withAccountOptions(command: Command): Command {
  const names = PROTOCOLS.map(({ name }) => name);
  for (const { name, title } of PROTOCOLS)
    command.addOption(
      new Option(`--${name}`, `in ${title}`).conflicts(names.filter((other) => other !== name)),
    );
  return command.option("--account <name>", "an account other than the first");
}
