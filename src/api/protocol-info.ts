import { PROTOCOLS, wholeOf } from "../protocols/parts";
import type { Sandbox } from "../sandbox/sandbox";
import type { ServerInfo } from "./schemas";

export type ProtocolInfo = Omit<ServerInfo, "version" | "strict" | "protocols">;

export function protocolInfoOf({ bindings }: Sandbox, withSecrets: boolean): ProtocolInfo {
  return wholeOf(PROTOCOLS.map((protocol) => [protocol, bindings.get(protocol.name)?.info(withSecrets)]));
}
