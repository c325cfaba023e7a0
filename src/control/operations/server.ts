import { MAIN, type ProtocolName } from "../../protocols/parts";
import { VERSION } from "../../support/version";
import { protocolInfoOf } from "../protocol-info";
import type { SandboxInfo, ServerInfo } from "../shapes";
import type { Scope } from "./scope";

export function getInfo({ realm, served, strict, origin }: Scope, withSecrets: boolean): ServerInfo {
  const protocols = served.map(({ protocol }) => {
    const attachment = realm.attachments.get(protocol.name)!;
    const { snippets, namingHint } = protocol.connecting(attachment.info(false), { origin });
    const sendFields = protocol.sendFlags.map(({ spelling }) => /\w+/.exec(spelling)![0]);
    const name = protocol.name as ProtocolName;
    return { name, title: protocol.title, accounts: attachment.accounts(), snippets, sendFields, namingHint };
  });
  return { version: VERSION, strict, protocols, ...protocolInfoOf(realm, withSecrets) };
}

/** The only time that a sandbox's keys are given out. */
export async function createSandbox(scope: Scope): Promise<SandboxInfo> {
  const realm = await scope.realms.createSandbox();
  const info = getInfo({ ...scope, realm }, true);
  const { connectionString } = MAIN.handle(info, scope) as { connectionString: string };
  return { ...info, id: realm.sandboxId!, connectionString };
}

export async function deleteSandbox({ realms }: Scope, { id }: { id: string }): Promise<void> {
  realms.find(id);
  await realms.deleteSandbox(id);
}
