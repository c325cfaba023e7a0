import { PROTOCOLS } from "../protocols/parts";
import type { ConnectionGuide } from "../protocols/protocol";
import type { Server } from "../server";

/** For each protocol that is on. */
export function waysToConnect({ main, origin }: Server, withSecrets: boolean): ConnectionGuide[] {
  return PROTOCOLS.flatMap((protocol) => {
    const info = main.bindings.get(protocol.name)?.info(withSecrets);
    return info ? protocol.connecting(info, { origin }) : [];
  });
}
