import { UsageError } from "../../support/errors";
import type { SqsInfo } from "../types";
import { createHandle, type Emulator } from "./handle";
import { type RemoteOptions, remoteTransport } from "./remote";

export interface ConnectOptions extends RemoteOptions {
  /** Keys by account name, for `connectionString`. The server never gives out a private one. */
  keys?: Record<string, string>;
  /** For `sqs.clientConfig`: the port, if a container maps it to another, and the key pair, if there is one. */
  sqs?: Partial<Pick<SqsInfo, "port" | "credentials">>;
}

export async function connect(url: string, options: ConnectOptions): Promise<Emulator> {
  const { token, ca, keys } = options;
  if (!/^https?:\/\//.test(url) || !URL.canParse(url))
    throw new UsageError("The URL must look like http://127.0.0.1:10001.");
  const { origin, pathname } = new URL(url);
  const server = remoteTransport(origin, options);
  const sandboxId = /^\/(sandbox[0-9a-f]{16})\b/.exec(pathname)?.[1];
  const transport = sandboxId ? server.inSandbox(sandboxId) : server;
  const info = await transport.call("getInfo", {});
  for (const account of info.accounts) account.key ??= keys?.[account.name];
  if (info.sqs) Object.assign(info.sqs, options.sqs);
  return createHandle({ origin, token, ca, transport, info, stop: () => Promise.resolve() });
}
