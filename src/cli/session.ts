import type { ClientFlags } from "./server-url";
import { noSuchAccount } from "../util/control-error";
import fs from "node:fs";
import { parseAddress } from "../client/address";
import { connect, transportTo } from "../client/connect";
import type { Emulator } from "../client/handle";
import type { Transport } from "../client/transport";
import type { QueueLocation } from "../kit/queues/schemas";
import { PROTOCOLS, refuseAsOff } from "../protocols/parts";
import { codeOf, messageOf, UsageError } from "../util/errors";
import { printable } from "../util/log";
import { serverUrl } from "./server-url";

/** A subcommand's connection to a running server, and its way of answering. */
export interface Session {
  emulator: Emulator;
  /** For what the library does not offer. */
  transport: Transport;
  origin: string;
  location: QueueLocation;
  /** Prints `data` under --json, and otherwise the text. */
  show: (data: unknown, text: () => string) => void;
  /** The same for one line, whose control characters it escapes. */
  say: (data: unknown, line: string) => void;
  /** The same for many, in one write. */
  sayAll: (answers: [data: unknown, line: string][]) => void;
}

export async function openSession(flags: ClientFlags): Promise<Session> {
  const { env } = process;
  const { origin } = parseAddress(serverUrl(flags.url));
  const url = flags.leavesSandbox ? origin : serverUrl(flags.url);
  const ca = env.QUEUESTONE_CA_FILE && readCertificate(env.QUEUESTONE_CA_FILE);
  const options = { token: flags.token ?? env.QUEUESTONE_TOKEN, ca };
  if (!process.stdout.listeners("error").includes(endOnOutputError))
    process.stdout.on("error", endOnOutputError);
  const format = (data: unknown, text: () => string): string =>
    flags.json ? printable(JSON.stringify(data)) : text();
  const show: Session["show"] = (data, text) => console.log(format(data, text));
  return {
    emulator: await connect(url, options),
    transport: transportTo(url, options),
    origin,
    location: { protocol: flags.protocol, account: flags.account, region: flags.region },
    show,
    say: (data, line) => show(data, () => printable(line)),
    sayAll: (answers) =>
      console.log(answers.map(([data, line]) => format(data, () => printable(line))).join("\n")),
  };
}

/** For a subcommand that only filters by it, and so would take a mistake for an empty list. */
export async function checkLocation({ transport, location: { protocol, account } }: Session): Promise<void> {
  if (protocol === undefined && account === undefined) return;
  const enabled = (await transport.call("getInfo", {})).protocols.filter(
    ({ name }) => name === (protocol ?? name),
  );
  if (enabled.length === 0) refuseAsOff(PROTOCOLS.find(({ name }) => name === protocol)!);
  if (account !== undefined && !enabled.some(({ accounts }) => accounts.includes(account)))
    throw noSuchAccount(account);
}

function readCertificate(file: string): string {
  try {
    return fs.readFileSync(file, "utf8");
  } catch (error) {
    throw new UsageError(`Cannot read QUEUESTONE_CA_FILE: ${messageOf(error)}`);
  }
}

function endOnOutputError(error: Error): void {
  // The reader has had enough, as after `| head`.
  if (codeOf(error) === "EPIPE") process.exit();
  console.error(`queuestone: Cannot write the output: ${messageOf(error)}`);
  process.exit(1);
}
