// The server words its errors for any client. Here they get the command's words, and the command that fixes them.
import type { Command } from "commander";
import { parseAddress } from "../client/address";
import { UnreachableError } from "../client/remote";
import type { QueueLocation } from "../kit/queues/schemas";
import { PROTOCOLS } from "../protocols/parts";
import { ControlError, type ErrorDetails, type ErrorReason } from "../util/control-error";
import { AdvisedError } from "./advised-error";
import { shellWord } from "./output";
import { type ClientFlags, sandboxUrl, serverUrl } from "./server-url";

/** An error that knows better than the flags where its queue belongs. */
export interface LocatedError {
  location?: QueueLocation;
}

/** Writes commands for the user to paste. */
interface CommandWriter {
  /** For the same server. */
  onServer: (...words: string[]) => string;
  /** The same, with the protocol, account and region that were typed. */
  atLocation: (...words: string[]) => string;
}

type AdviceWriter = (facts: Required<ErrorDetails> & CommandWriter & { command: string }) => string;

// prettier-ignore
const ADVICE: Partial<Record<ErrorReason | ControlError["code"], AdviceWriter>> = {
  "no-such-queue": ({ command, queue, onServer, atLocation }) =>
    `${command === "delete" ? "" : `${atLocation("create", queue)} creates it, and `}${onServer("ls")} lists the queues.`,
  "queue-exists": ({ queue, atLocation }) => `--skip-existing passes over it, and ${atLocation("delete", queue)} deletes it.`,
  "no-such-message": ({ queue, messageId, onServer, atLocation }) =>
    `${atLocation("peek", queue)} lists its messages, and ${onServer("trace", messageId)} tells what became of one.`,
  "ambiguous-protocol": ({ protocols }) => `Add ${protocols.map((name) => `--${name}`).join(" or ")}.`,
  "protocol-off": ({ protocols }) => `Start the server again as \`queuestone --${protocols[0]}-port PORT\`.`,
  "no-such-account": ({ onServer }) => `${onServer("info")} shows the accounts.`,
  "group-required": () => "Add --group ID.",
  "no-such-rule": ({ onServer }) => `${onServer("fault", "ls")} lists the rules.`,
  "too-many-rules": ({ onServer }) => `${onServer("fault", "clear")} removes them all.`,
  "invalid-rule": () => "`queuestone fault add --help` lists the options.",
  "no-such-sandbox": () => "`queuestone sandbox ls` lists them, and `queuestone sandbox create` makes one.",
  "too-many-sandboxes": () => "`queuestone sandbox ls` lists them, and `queuestone sandbox rm ID` removes one.",
  "nothing-due": ({ onServer }) => `${onServer("clock", "advance", "1h")} moves the clock all the same.`,
  WouldExpire: () => "They would be gone for good. Add --allow-expiry to move the clock all the same.",
  Timeout: () => "--timeout waits longer.",
  Unauthorized: () => 'Run `export QUEUESTONE_TOKEN="$(cat FILE)"` with the file that it names, or add --token.',
};

export function withAdvice(error: unknown, command: Command, flags: ClientFlags): unknown {
  if (error instanceof UnreachableError)
    return new AdvisedError(error.message.trim(), [connectionAdvice(error, new URL(serverUrl(flags.url)))]);
  if (!(error instanceof ControlError)) return error;
  const { code, details } = error;
  const writer = commandWriter({ ...flags, ...(error as LocatedError).location });
  const adviser = (details.reason && ADVICE[details.reason]) ?? ADVICE[code];
  const advice = adviser?.({ ...(details as Required<ErrorDetails>), ...writer, command: command.name() });
  // A timeout lists the queue's messages, one a line.
  const [message, ...lines] = code === "Timeout" ? error.message.split("\n") : [reworded(error, command)];
  return new AdvisedError(message!, advice ? [...lines, advice] : lines);
}

/** In terms of what was typed: "messages[0].delay" is --delay, and "messages[0]" needs no name. */
function reworded({ message, details }: ControlError, { options }: Command): string {
  const { reason, path, problem, protocols } = details;
  if (reason === "token-required")
    return "The control API needs its token. The server says at start where its token is.";
  if (reason === "protocol-off")
    return `${PROTOCOLS.find(({ name }) => name === protocols![0])!.title} is off.`;
  if (path === "queue" || path === "messages[0]") return problem!;
  const field = path?.replace(/^(messages\[\d+\]|queue)\./, "");
  const option = options.find((one) => one.attributeName() === field);
  return option ? `${option.long}: ${problem}` : message.trim();
}

function connectionAdvice({ systemCode = "" }: UnreachableError, { protocol, host, port }: URL): string {
  const isHttps = protocol === "https:";
  const start = `queuestone${isHttps ? " --https" : ""}${port && port !== "10001" ? ` --port ${port}` : ""}`;
  if (systemCode === "ECONNREFUSED")
    return `Nothing listens there. \`${start}\` starts a server, and --url or QUEUESTONE_URL names another.`;
  if (systemCode.includes("SELF_SIGNED"))
    return 'Set QUEUESTONE_CA_FILE to the file that the server names at start, after "Certificate:".';
  if (isHttps && systemCode === "EPROTO") return `It does not serve HTTPS. Try --url http://${host}.`;
  if (!isHttps && systemCode === "ECONNRESET") return `If it serves HTTPS, use --url https://${host}.`;
  return "Give --url or QUEUESTONE_URL the address of the server's dashboard, which it prints at start.";
}

/** The token is never repeated, and nor is a password in the URL. */
function commandWriter({ url, protocol, account, region }: ClientFlags): CommandWriter {
  const address = url === undefined ? undefined : parseAddress(url);
  const server = address
    ? ["--url", address.sandboxId ? sandboxUrl(address.origin, address.sandboxId) : address.origin]
    : [];
  const location = [
    ...(protocol ? [`--${protocol}`] : []),
    ...(account ? ["--account", account] : []),
    ...(region ? ["--region", region] : []),
  ];
  const onServer = (...words: string[]): string =>
    `\`queuestone ${[...words, ...server].map(shellWord).join(" ")}\``;
  return { onServer, atLocation: (...words) => onServer(...words, ...location) };
}
