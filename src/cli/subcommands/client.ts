// What the subcommands that talk to a running server have in common.
import { type Command, Option } from "commander";
import { PROTOCOLS } from "../../protocols/parts";
import { unknownCommand } from "../advised-error";
import type { ClientFlags, Session } from "../commands/session";

type Run<OwnFlags> = (session: Session, args: string[], flags: OwnFlags) => Promise<void>;

/** The first under a group is that group's default. `fixed` is what its user cannot choose. */
export function client<OwnFlags>(
  parent: Command,
  usage: string,
  description: string,
  run: Run<OwnFlags>,
  fixed: ClientFlags = {},
): Command {
  const isDefault = parent.commands.length === 0;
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
      const session = await (await import("../commands/session")).openSession(common);
      await run(session, command.args, flags as OwnFlags);
    } catch (error) {
      throw (await import("../commands/remedies")).withRemedy(error, command, common);
    }
  });
}

/** A subcommand about a queue, with the options that say where that is. */
export function queueClient<OwnFlags>(
  parent: Command,
  usage: string,
  description: string,
  run: Run<OwnFlags>,
): Command {
  return inAccount(client(parent, usage, description, run)).option(
    "--region <name>",
    "where two regions have a queue of that name",
  );
}

export function inAccount(command: Command): Command {
  const names = PROTOCOLS.map(({ name }) => name);
  for (const { name, title } of PROTOCOLS)
    command.addOption(
      new Option(`--${name}`, `in ${title}`).conflicts(names.filter((other) => other !== name)),
    );
  return command.option("--account <name>", "an account other than the first");
}
