import { connectionString, DEVELOPMENT_ACCOUNT, isPrivate } from "../../azure/accounts";
import { VERSION } from "../../support/version";
import type { SandboxInfo, ServerInfo } from "../types";
import type { Scope } from "./scope";

export function getInfo(scope: Scope): ServerInfo {
  const accounts = scope.realm.azureAccounts.map((account) => ({
    name: account.name,
    key: isPrivate(account) ? undefined : DEVELOPMENT_ACCOUNT.key,
  }));
  return { version: VERSION, strict: scope.strict, accounts, sqs: scope.sqsInfo(scope.realm, false) };
}

/** The only time that a sandbox's key is given out. */
export async function createSandbox(scope: Scope): Promise<SandboxInfo> {
  const realm = await scope.realms.createSandbox();
  const account = realm.azureAccounts[0]!;
  return {
    ...getInfo({ ...scope, realm }),
    id: account.name,
    connectionString: connectionString(account, scope.origin),
    accounts: [account],
    sqs: scope.sqsInfo(realm, true),
  };
}

export async function deleteSandbox({ realms }: Scope, { id }: { id: string }): Promise<void> {
  realms.find(id);
  await realms.deleteSandbox(id);
}
