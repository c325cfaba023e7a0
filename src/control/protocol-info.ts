import { PROTOCOLS, wholeOf } from "../protocols/parts";
import type { Realm } from "../realm/realm";
import type { ServerInfo } from "./shapes";

export type ProtocolInfo = Omit<ServerInfo, "version" | "strict" | "protocols">;

export function protocolInfoOf({ attachments }: Realm, withSecrets: boolean): ProtocolInfo {
  return wholeOf(PROTOCOLS.map((protocol) => [protocol, attachments.get(protocol.name)?.info(withSecrets)]));
}
