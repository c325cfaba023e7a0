import { connectionString } from "../../azure/accounts";
import { localCredential, type TokenCredential } from "../../azure/auth/bearer";
import { codeOf, UsageError } from "../../support/errors";
import { withPort } from "../../support/urls";
import type { ServerInfo, SqsCredentials } from "../types";
import { type Controls, controlsOver } from "./controls";
import { QueueHandle } from "./queue-handle";
import type { Transport } from "./transport";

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

export interface SqsHandle {
  url: string;
  accountId: string;
  /** For `new SQSClient()`. */
  clientConfig: {
    endpoint: string;
    region: string;
    credentials: SqsCredentials;
    requestHandler?: { httpsAgent: { ca: string } };
  };
  /** Short for `queue(name, { protocol: "sqs" })`. */
  queue(name: string, location?: { region?: string }): QueueHandle;
}

export interface Emulator extends AccountHandle, Controls {
  /** Reading it throws while SQS is off. */
  readonly sqs: SqsHandle;
  /** The control API's token, if it needs one. */
  token: string | undefined;
  /** The same endpoint details for another of the accounts. */
  account(name: string): AccountHandle;
  /** A throwaway account in memory, with its own queues, clock, faults and log. */
  sandbox(): Promise<Emulator>;
  /** Stops what this handle started: the emulator, or the sandbox. After `connect` it does nothing. */
  stop(): Promise<void>;
}

export interface Connection {
  origin: string;
  token: string | undefined;
  ca: string | undefined;
  transport: Transport;
  info: Pick<ServerInfo, "accounts" | "sqs">;
  stop(): Promise<void>;
}

export function createHandle(connection: Connection): Emulator {
  const { origin, token, ca, transport, info } = connection;
  const account = (name: string): AccountHandle => {
    const found = info.accounts.find((candidate) => candidate.name === name);
    if (!found) throw new UsageError(`There is no account named "${name}".`);
    return {
      url: `${origin}/${name}`,
      connectionString: connectionString({ name, key: found.key ?? "<key>" }, origin),
      clientOptions: {
        retryOptions: { maxTries: 4, retryDelayInMs: 1, maxRetryDelayInMs: 1 },
        ...(ca && { tlsOptions: { ca } }),
      },
      credential: localCredential(name),
    };
  };
  const sandbox = async (): Promise<Emulator> => {
    const created = await transport.call("createSandbox", {});
    const { id, sqs } = created;
    // The port by which this client reaches SQS may not be the one that the server knows.
    if (sqs && info.sqs) sqs.port = info.sqs.port;
    const stop = (): Promise<void> => transport.call("deleteSandbox", { id }).then(() => {}, ignoreIfGone);
    return createHandle({ ...connection, transport: transport.inSandbox(id), info: created, stop });
  };
  const handle = {
    ...account(info.accounts[0]!.name),
    ...controlsOver(transport),
    token,
    account,
    sandbox,
    stop: () => connection.stop(),
  };
  // Not enumerable, so that printing or spreading the handle does not throw.
  return Object.defineProperty(handle, "sqs", { get: () => sqsHandle(connection) }) as Emulator;
}

function sqsHandle({ origin, ca, transport, info: { sqs } }: Connection): SqsHandle {
  if (!sqs) throw new UsageError("SQS is off. Turn it on with the option sqs, or with --sqs-port.");
  const endpoint = withPort(origin, sqs.port);
  const credentials = { ...(sqs.credentials ?? { accessKeyId: "<id>", secretAccessKey: "<secret>" }) };
  return {
    url: endpoint,
    accountId: sqs.accountId,
    clientConfig: {
      endpoint,
      region: "us-east-1",
      credentials,
      ...(ca && { requestHandler: { httpsAgent: { ca } } }),
    },
    queue: (name, location) => new QueueHandle(transport, name, { ...location, protocol: "sqs" }),
  };
}

function ignoreIfGone(error: unknown): void {
  if (codeOf(error) !== "NotFound" && codeOf(error) !== "Unavailable") throw error;
}
