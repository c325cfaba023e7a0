import type { SqsInfo } from "../types";
import { addressNotUnderstood, parseAddress } from "./address";
import { createHandle, type Emulator } from "./handle";
import { type RemoteOptions, remoteTransport } from "./remote";
import type { Transport } from "./transport";

export interface ConnectOptions extends RemoteOptions {
  /** Keys by account name, for `connectionString`. The server never gives out a private one. */
  keys?: Record<string, string>;
  /** For `sqs.clientConfig`: the port, if a container maps it to another, and the key pair, if there is one. */
  sqs?: Partial<Pick<SqsInfo, "port" | "credentials">>;
}

export function transportTo(url: string, options: RemoteOptions): Transport {
  const { origin, sandboxId } = parseAddress(url);
  const server = remoteTransport(origin, options);
  return sandboxId ? server.inSandbox(sandboxId) : server;
}

export async function connect(url: string, options: ConnectOptions): Promise<Emulator> {
  const { token, ca, keys } = options;
  const { origin, account: accountName } = parseAddress(url);
  const transport = transportTo(url, options);
  const info = await transport.call("getInfo", {});
  if (accountName && !info.accounts.some(({ name }) => name === accountName)) throw addressNotUnderstood();
  for (const account of info.accounts) account.key ??= keys?.[account.name];
  if (info.sqs) Object.assign(info.sqs, options.sqs);
  return createHandle({ origin, token, ca, transport, info, stop: () => Promise.resolve() });
}
