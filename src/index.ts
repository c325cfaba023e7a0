import { type AccountOptions, connectionString } from "./azure/accounts";
import { localCredential, type TokenCredential } from "./azure/auth/bearer";
import type { EmulatorOptions } from "./options";
import { startServer } from "./server";
import { type Duration, toMilliseconds } from "./support/duration";
import { UsageError } from "./support/errors";

export type { AccountOptions, EmulatorOptions, TokenCredential };
export type { LogLevel, LogSink } from "./support/log";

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

export interface Emulator extends AccountHandle {
  /** The same for another of the `accounts`. */
  account(name: string): AccountHandle;
  /** Message time. */
  clock: { advance(duration: Duration): Promise<void> };
  /** Answers the requests in flight, then closes the port and the store. */
  stop(): Promise<void>;
}

/** Starts an emulator in this process: by default in memory, on loopback and on a free port. */
export async function startEmulator(options: EmulatorOptions = {}): Promise<Emulator> {
  const server = await startServer(options);
  const account = (name: string): AccountHandle => {
    const found = server.accounts.find((candidate) => candidate.name === name);
    if (!found) throw new UsageError(`There is no account named "${name}".`);
    return {
      url: `${server.origin}/${name}`,
      connectionString: connectionString(found, server.origin),
      clientOptions: {
        retryOptions: { maxTries: 4, retryDelayInMs: 1, maxRetryDelayInMs: 1 },
        ...(server.certificate && { tlsOptions: { ca: server.certificate.pem } }),
      },
      credential: localCredential(name),
    };
  };
  const advance = async (duration: Duration): Promise<void> => {
    await server.engine.clock.advance(toMilliseconds(duration)!);
    server.engine.store.saveCheckpoint();
    await server.engine.written();
  };
  const clock = { advance };
  return { ...account(server.accounts[0]!.name), account, clock, stop: () => server.stop() };
}
