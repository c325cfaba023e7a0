// The server words its errors for any client. Here they get the command's words, and the command that fixes them.
import type { Command } from "commander";
import { parseAddress } from "../../client/address";
import type { QueueLocation } from "../../kit/queues/schemas";
import { offMessage, otherProtocols } from "../../protocols/parts";
import { codeOf, UsageError } from "../../util/errors";
import { AdvisedError } from "../advised-error";
import { shellWord } from "../output";
import { sandboxUrl, serverUrl } from "./server-url";
import type { ClientFlags } from "./session";

/** An error that knows better than the flags where its queue belongs. */
export interface Located {
  location?: QueueLocation;
}

interface Context {
  subcommand: string;
  /** A command to paste, for the same server. */
  onServer: (...words: string[]) => string;
  /** The same, with the protocol, account and region that were typed. */
  inPlace: (...words: string[]) => string;
  flags: ClientFlags;
}

type Remedy = [message: RegExp, advise: (context: Context, ...captured: string[]) => string];

// prettier-ignore
const REMEDIES: Remedy[] = [
  [/^There is no queue named "(.*)"/s, ({ subcommand, onServer, inPlace }, name) =>
    `${subcommand === "delete" ? "" : `${inPlace("create", name)} creates it, and `}${onServer("ls")} lists the queues.`],
  [/^The queue "(.*)" exists already/s, ({ inPlace }, name) => `--skip-existing passes over it, and ${inPlace("delete", name)} deletes it.`],
  [/^The queue "(.*)" has no message with the id (.*)\.$/s, ({ onServer, inPlace }, name, id) => `${inPlace("peek", name)} lists its messages, and ${onServer("trace", id)} tells what became of one.`],
  [/^There is no account named/, ({ onServer }) => `${onServer("info")} shows the accounts.`],
  [/needs a "group"/, () => "Add --group ID."],
  [/^There is no fault rule/, ({ onServer }) => `${onServer("fault", "ls")} lists the rules.`],
  [/^There are \d+ active fault rules/, ({ onServer }) => `${onServer("fault", "clear")} removes them all.`],
  [/^A rule (needs|can have)/, () => "`queuestone fault add --help` lists the options."],
  [/^There is no sandbox/, () => "`queuestone sandbox ls` lists them, and `queuestone sandbox create` makes one."],
  [/^There are \d+ sandboxes/, () => "`queuestone sandbox ls` lists them, and `queuestone sandbox rm ID` removes one."],
  [/^This would expire/, () => "They would be gone for good. Add --allow-expiry to move the clock all the same."],
  [/^protocol: .* Name one: (.*)\.$/, (_, names) => `Add ${names.replace(/\w+/g, (word) => (word === "or" ? word : `--${word}`))}.`],
  [/^Nothing is due/, ({ onServer }) => `${onServer("clock", "advance", "1h")} moves the clock all the same.`],
  [/^Cannot reach .*ECONNREFUSED/, ({ flags }) => `Nothing listens there. ${startCommand(flags)} starts a server, and --url or QUEUESTONE_URL names another.`],
  [/^Cannot reach .*self.signed/, () => 'Set QUEUESTONE_CA_FILE to the file that the server names at start, after "Certificate:".'],
  [/^Cannot reach Queuestone at https:(\S+): .*EPROTO/s, (_, rest) => `It does not serve HTTPS. Try --url http:${rest}.`],
  [/^Cannot reach Queuestone at http:(\S+): .*(?:hang up|ECONNRESET)/, (_, rest) => `If it serves HTTPS, use --url https:${rest}.`],
  [/^Cannot reach|has no control API/, () => "Give --url or QUEUESTONE_URL the address of the server's dashboard, which it prints at start."],
];

export function withRemedy(error: unknown, command: Command, flags: ClientFlags): unknown {
  if (!(error instanceof UsageError) || error instanceof AdvisedError) return error;
  const { message } = error;
  if (codeOf(error) === "Timeout") {
    const [summary, ...held] = message.split("\n");
    return new AdvisedError(summary!, [...held, "--timeout waits longer."]);
  }
  if (codeOf(error) === "Unauthorized")
    return new AdvisedError(message.replace(", as Authorization: Bearer TOKEN", ""), [
      'Run `export QUEUESTONE_TOKEN="$(cat FILE)"` with the file that it names, or add --token.',
    ]);
  const off = otherProtocols().find((protocol) => message === offMessage(protocol));
  if (off)
    return new AdvisedError(`${off.title} is off.`, [
      `Start the server again as \`queuestone --${off.name}-port PORT\`.`,
    ]);
  const worded = namingOption(message.trim(), command);
  const located = { ...flags, ...(error as Located).location };
  for (const [pattern, advise] of REMEDIES) {
    const match = pattern.exec(message);
    if (match)
      return new AdvisedError(worded, [advise(contextOf(command.name(), located), ...match.slice(1))]);
  }
  return new UsageError(worded);
}

/** "messages[0].delay: ..." is about --delay, and "messages[0]: ..." about what was typed. */
function namingOption(message: string, { options }: Command): string {
  return message
    .replace(/^(?:queue|messages\[0\]): /, "")
    .replace(
      /^(?:messages\[\d+\]\.|queue\.)?(\w+)(?=: )/,
      (place, field) => options.find((option) => option.attributeName() === field)?.long ?? place,
    );
}

/** The token is never repeated, and nor is a password in the URL. */
function contextOf(subcommand: string, flags: ClientFlags): Context {
  const { url, protocol, account, region } = flags;
  const address = url === undefined ? undefined : parseAddress(url);
  const server = address
    ? ["--url", address.sandboxId ? sandboxUrl(address.origin, address.sandboxId) : address.origin]
    : [];
  const place = [
    ...(protocol ? [`--${protocol}`] : []),
    ...(account ? ["--account", account] : []),
    ...(region ? ["--region", region] : []),
  ];
  const onServer = (...words: string[]): string =>
    `\`queuestone ${[...words, ...server].map(shellWord).join(" ")}\``;
  return { subcommand, onServer, inPlace: (...words) => onServer(...words, ...place), flags };
}

function startCommand({ url }: ClientFlags): string {
  const { port, protocol } = new URL(serverUrl(url));
  return `\`queuestone${protocol === "https:" ? " --https" : ""}${port && port !== "10001" ? ` --port ${port}` : ""}\``;
}
