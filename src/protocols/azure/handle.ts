import { UsageError } from "../../util/errors";
import type { Endpoint } from "../protocol";
import { connectionString, keyIdOf, pathStyleOrigin } from "./accounts";
import { localCredential, type TokenCredential } from "./auth/bearer";
import type { AzureInfo } from "./schemas";

/** For any client of @azure/storage-queue. */
export interface ClientOptions {
  /** The SDK's four attempts, without its seconds of waiting between them. */
  retryOptions: { maxTries: number; retryDelayInMs: number; maxRetryDelayInMs: number };
  /** Trusts the emulator's certificate, when it serves HTTPS. */
  tlsOptions?: { ca: string };
}

export interface AccountHandle {
  /** The account's queue endpoint, such as http://127.0.0.1:10001/devstoreaccount1. */
  url: string;
  connectionString: string;
  clientOptions: ClientOptions;
  /** Makes bearer tokens for this account. They are accepted under the `oauth` option. */
  credential: TokenCredential;
}

export interface AzureHandle extends AccountHandle {
  /** The same endpoint details for another of the accounts. */
  account(name: string): AccountHandle;
}

export interface AzureConnectOptions {
  /** Keys by account name, for `connectionString`. The server never gives out a private one. */
  keys?: Record<string, string>;
}

export function azureHandle(
  info: AzureInfo,
  server: Endpoint,
  { keys }: AzureConnectOptions = {},
): AzureHandle {
  const { accounts } = info;
  const { ca } = server;
  const origin = pathStyleOrigin(info, server.origin);
  const account = (name: string): AccountHandle => {
    const found = accounts.find((candidate) => candidate.name === name);
    if (!found) throw new UsageError(`There is no account named "${name}".`);
    return {
      url: `${origin}/${name}`,
      connectionString: connectionString({ ...found, key: found.key ?? keys?.[name] }, origin),
      clientOptions: {
        retryOptions: { maxTries: 4, retryDelayInMs: 1, maxRetryDelayInMs: 1 },
        ...(ca && { tlsOptions: { ca } }),
      },
      credential: localCredential(name, keyIdOf(Buffer.from(found.key ?? "", "base64"))),
    };
  };
  return { ...account(accounts[0]!.name), account };
}
