import fs from "node:fs";
import { connect, transportTo } from "../../control/client/connect";
import type { Emulator } from "../../control/client/handle";
import type { Transport } from "../../control/client/transport";
import type { QueueLocation } from "../../control/shapes";
import { codeOf, messageOf } from "../../support/errors";
import { printable } from "../../support/log";

export interface ClientFlags extends QueueLocation {
  url?: string;
  token?: string;
  json?: boolean;
}

/** A subcommand's connection to a running server, and its way of answering. */
export interface Session {
  emulator: Emulator;
  /** For what the library does not offer. */
  transport: Transport;
  location: QueueLocation;
  /** Prints `data` under --json, and otherwise the text. */
  show: (data: unknown, text: () => string) => void;
}

export async function openSession(flags: ClientFlags): Promise<Session> {
  const { env } = process;
  const url =
    flags.url ??
    (env.QUEUESTONE_URL || `http://127.0.0.1:${env.QUEUESTONE_PORT?.replace(/^tcp:.*/, "") || 10001}`);
  const ca = env.QUEUESTONE_CA_FILE && fs.readFileSync(env.QUEUESTONE_CA_FILE, "utf8");
  const options = { token: flags.token ?? env.QUEUESTONE_TOKEN, ca };
  process.stdout.on("error", (error) => {
    // The reader has had enough, as after `| head`.
    if (codeOf(error) === "EPIPE") process.exit();
    console.error(`queuestone: Cannot write the output: ${messageOf(error)}`);
    process.exit(1);
  });
  return {
    emulator: await connect(url, options),
    transport: transportTo(url, options),
    location: { protocol: flags.protocol, account: flags.account, region: flags.region },
    show: (data, text) => console.log(flags.json ? printable(JSON.stringify(data)) : text()),
  };
}
