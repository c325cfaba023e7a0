import { hash } from "node:crypto";
import { UsageError } from "../../util/errors";
import type { AccountOptions, AzureInfo } from "./schemas";

/** The account that `UseDevelopmentStorage=true` means. Its key is public. */
export const DEVELOPMENT_ACCOUNT = {
  name: "devstoreaccount1",
  key: "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw==",
};

const BASE64 = /^(?=.)(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}(?:==)?|[A-Za-z0-9+/]{3}=?)?$/;

/** Reads `name:key[:key2]`, several separated by semicolons, which is the form of AZURITE_ACCOUNTS. */
export function parseAccounts(text: string): AccountOptions[] {
  const entries = text.split(";").filter((entry) => entry.trim() !== "");
  return entries.map((entry, index) => {
    const [name = "", key, secondaryKey, ...rest] = entry.split(":").map((part) => part.trim());
    if (!key || rest.length > 0)
      throw new UsageError(`Account ${index + 1} is not in the form name:key[:key2].`);
    return { name, key, secondaryKey: secondaryKey || undefined };
  });
}

/** Errors give an account's position until its name is known to be a name, because it may be a misplaced key. */
export function checkAccounts(accounts: AccountOptions[]): void {
  if (accounts.length === 0) throw new UsageError("The list of accounts is empty.");
  accounts.forEach((account, index) => {
    if (!/^[a-z0-9]{3,24}$/.test(account.name ?? "")) {
      throw new UsageError(`The name of account ${index + 1} must be 3 to 24 lower-case letters and digits.`);
    }
    if (!keysOf(account).every((key) => BASE64.test(key ?? ""))) {
      throw new UsageError(`A key of account ${account.name} is not base64.`);
    }
    if (accounts.findIndex((other) => other.name === account.name) < index) {
      throw new UsageError(`Account ${account.name} is given twice.`);
    }
  });
}

/** Names a key without giving it away. */
export function keyIdOf(key: Buffer): string {
  return hash("sha256", key).slice(0, 16);
}

export function isPrivate(account: AccountOptions): boolean {
  return keysOf(account).some((key) => key !== DEVELOPMENT_ACCOUNT.key);
}

/** On most ports, .NET finds the account in the path only if the host is an IPv4 address. */
export function pathStyleOrigin({ keepsLocalhost }: AzureInfo, origin: string): string {
  return keepsLocalhost ? origin : origin.replace(/\/\/localhost(?=:|$)/i, "//127.0.0.1");
}

/** It names every service, because SDKs look for a missing one on public Azure. See `refuseOtherService`. */
export function connectionString(
  { name, key = "<key>", blobEndpoint, tableEndpoint }: AzureInfo["accounts"][number],
  origin: string,
): string {
  const protocol = origin.slice(0, origin.indexOf(":"));
  return (
    `DefaultEndpointsProtocol=${protocol};AccountName=${name};AccountKey=${key};` +
    `QueueEndpoint=${origin}/${name};` +
    `BlobEndpoint=${blobEndpoint ?? `${origin}/${name}-blob`};` +
    `TableEndpoint=${tableEndpoint ?? `${origin}/${name}-table`};` +
    `FileEndpoint=${origin}/${name}-file;`
  );
}

export function keysOf({ key, secondaryKey }: AccountOptions): string[] {
  return secondaryKey === undefined ? [key] : [key, secondaryKey];
}
