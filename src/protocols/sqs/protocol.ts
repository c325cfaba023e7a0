// Amazon SQS: its JSON and Query protocols, with standard and FIFO queues.
import { noSuchAccount } from "../../util/control-error";
import { UsageError } from "../../util/errors";
import { withPort } from "../../util/urls";
import type { KitAdapter } from "../kit-adapter";
import { type ConnectionGuide, faultNames, type Endpoint, type Protocol, type Service } from "../protocol";
import type { SqsErrorName } from "./errors";
import type { OperationName } from "./operations/table";
import { quickRetries } from "./quick-retries";
import type { SqsCredentials, SqsInfo, SqsOptions } from "./schemas";
import { info, messageFields, options, queueFields, shownFields } from "./schemas";

export interface SqsHandle {
  url: string;
  accountId: string;
  /** For `new SQSClient()`. It also takes the waits out of the retries, by `retryStrategy` and `extensions`. */
  clientConfig: {
    endpoint: string;
    region: string;
    credentials: SqsCredentials;
    requestHandler?: { httpsAgent: { ca: string } };
  };
}

export const sqs = {
  name: "sqs" as const,
  title: "SQS",
  fullTitle: "Amazon SQS",
  options,
  flags: [
    { spelling: "--sqs-credentials <id:secret>", description: "verify SQS signatures with this key pair" },
  ],

  readFlags({ sqsCredentials: pair }): SqsOptions {
    if (pair === undefined) return {};
    const [, accessKeyId, secretAccessKey] = /^([^:]+):(.+)$/.exec(pair as string) ?? [];
    if (accessKeyId && secretAccessKey) return { credentials: { accessKeyId, secretAccessKey } };
    throw new UsageError("--sqs-credentials must be ACCESS_KEY_ID:SECRET_ACCESS_KEY.");
  },

  access: ({ credentials: given }) =>
    given
      ? { hasSecret: true }
      : { hasSecret: false, lacks: "--sqs-credentials ID:SECRET, without which SQS takes any request" },

  queueFields,
  messageFields,
  shownFields,
  sendFlags: [
    { spelling: "--group <id>", description: "its message group" },
    { spelling: "--deduplication-id <id>", description: "by which a FIFO queue drops duplicates" },
    { spelling: "--attributes <json>", description: `its attributes, such as '{"kind": "gift"}'` },
  ],

  faultNames: faultNames<OperationName, SqsErrorName>(),

  info,
  handle,
  queueUrl({ queue, account }, known, server, given): string {
    const { url, accountId } = handle(known, server, given);
    if (account !== undefined && account !== accountId) throw noSuchAccount(account);
    return `${url}/${accountId}/${encodeURIComponent(queue)}`;
  },
  connecting,
  start: async (host, given): Promise<Service<SqsInfo>> =>
    new (await import("./service")).SqsService(host, given),
  loadKitAdapter: async (): Promise<KitAdapter> => (await import("./kit-adapter")).sqsAdapter,
} satisfies Protocol<SqsOptions, SqsInfo>;

/** `given` has the port, if a container maps it to another, and the key pair, if there is one. */
function handle(
  known: SqsInfo,
  { origin, ca }: Endpoint,
  given: Partial<Omit<SqsInfo, "accountId">> = {},
): SqsHandle {
  const endpoint = withPort(origin, given.port ?? known.port);
  const pair = known.credentials ?? given.credentials ?? { accessKeyId: "<id>", secretAccessKey: "<secret>" };
  const trust = ca && { requestHandler: { httpsAgent: { ca } } };
  const clientConfig = {
    endpoint,
    region: "us-east-1",
    credentials: { ...pair },
    ...trust,
    ...quickRetries(),
  };
  return { url: endpoint, accountId: known.accountId, clientConfig };
}

function connecting(known: SqsInfo, server: Endpoint): ConnectionGuide {
  const { endpoint, region, credentials: pair } = handle(known, server).clientConfig;
  const usersRegion = process.env.AWS_REGION ?? process.env.AWS_DEFAULT_REGION ?? region;
  const snippet = `import { SQS } from "@aws-sdk/client-sqs";

const credentials = { accessKeyId: "${pair.accessKeyId}", secretAccessKey: "${pair.secretAccessKey}" };
const sqs = new SQS({ endpoint: "${endpoint}", region: "${region}", credentials });
const { QueueUrl } = await sqs.createQueue({ QueueName: "orders" });
await sqs.sendMessage({ QueueUrl, MessageBody: "hello" });`;
  return {
    readyLine: `SQS service is successfully listening at ${endpoint}`,
    banner: [],
    env: {
      AWS_ENDPOINT_URL_SQS: endpoint,
      // A profile with this setting would send calls to AWS all the same.
      AWS_IGNORE_CONFIGURED_ENDPOINT_URLS: "false",
      AWS_ACCESS_KEY_ID: pair.accessKeyId,
      AWS_SECRET_ACCESS_KEY: pair.secretAccessKey,
      // The user's own session must not be mixed with these keys.
      AWS_SESSION_TOKEN: undefined,
      AWS_PROFILE: undefined,
      AWS_REGION: usersRegion,
      AWS_DEFAULT_REGION: usersRegion,
    },
    snippets: [{ label: "SQS snippet", text: snippet }],
    namingHint: "An SQS name that ends in .fifo makes a FIFO queue.",
  };
}
