import { addressNotUnderstood, parseAddress } from "./address";
import { type ConnectOptions, createHandle, type Emulator } from "./handle";
import { type RemoteOptions, remoteTransport } from "./remote";
import type { Transport } from "./transport";

export function transportTo(url: string, options: RemoteOptions): Transport {
  const { origin, sandboxId } = parseAddress(url);
  const server = remoteTransport(origin, options);
  return sandboxId ? server.inSandbox(sandboxId) : server;
}

export async function connect(url: string, options: ConnectOptions): Promise<Emulator> {
  const { token, ca } = options;
  const { origin, account: accountName } = parseAddress(url);
  const transport = transportTo(url, options);
  const info = await transport.call("getInfo", {});
  if (accountName && !info.protocols[0]!.accounts.includes(accountName)) throw addressNotUnderstood();
  return createHandle({ origin, token, ca, transport, info, given: options, stop: () => Promise.resolve() });
}
