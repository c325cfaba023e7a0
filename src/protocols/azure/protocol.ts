// Azure Queue Storage: its REST API, with Shared Key, SAS and bearer authorization.
import { UsageError } from "../../util/errors";
import type { KitAdapter } from "../kit-adapter";
import {
  type ConnectionGuide,
  faultNames,
  type Flag,
  type Endpoint,
  type Protocol,
  type Service,
} from "../protocol";
import type { AzureErrorCode } from "./errors";
import type { OperationName } from "./operations/table";
import {
  checkAccounts,
  connectionString,
  DEVELOPMENT_ACCOUNT,
  isPrivate,
  keysOf,
  parseAccounts,
  pathStyleOrigin,
} from "./accounts";
import { azurite, AZURITE_FLAGS } from "./azurite";
import { checkEndpoints } from "./endpoints";
import { azureHandle } from "./handle";
import { type AzureInfo, type AzureOptions, info, messageFields, options, queueFields } from "./schemas";

export const azure = {
  name: "azure" as const,
  title: "Azure",
  fullTitle: "Azure Queue Storage",
  options,
  flags: [
    {
      spelling: "--account <name:key[:key2]>",
      description: "serve this account in place of devstoreaccount1; repeatable",
      repeats: true,
    },
    {
      spelling: "--oauth [basic]",
      description: "accept bearer tokens over HTTPS, without checking signatures",
    },
    { spelling: "--path-style-only", description: "never take the account from the host name" },
    { spelling: "--blob-endpoint <url>", description: "put this blob service into the connection string" },
    { spelling: "--table-endpoint <url>", description: "put this table service into the connection string" },
    ...AZURITE_FLAGS,
  ] as Flag[],
  predecessor: azurite,

  readFlags({ account: typed, oauth, pathStyleOnly, blobEndpoint, tableEndpoint }, env): AzureOptions {
    if (typeof oauth === "string" && oauth.toLowerCase() !== "basic")
      throw new UsageError(`--oauth takes no value but "basic", not "${oauth}".`);
    const list = [typed ?? env.AZURITE_ACCOUNTS ?? ""].flat().join(";");
    const accounts = list.trim() === "" && typed === undefined ? undefined : parseAccounts(list);
    return {
      accounts,
      oauth: Boolean(oauth),
      pathStyleOnly: pathStyleOnly === true,
      blobEndpoint: blobEndpoint as string | undefined,
      tableEndpoint: tableEndpoint as string | undefined,
    };
  },

  access({
    accounts = [DEVELOPMENT_ACCOUNT],
    oauth,
    https,
    cert,
    blobEndpoint,
    tableEndpoint,
  }: AzureOptions & { https?: boolean; cert?: string }) {
    checkAccounts(accounts);
    checkEndpoints({ blobEndpoint, tableEndpoint });
    const hasSecret = accounts.some(isPrivate);
    const open = accounts.find((candidate) => keysOf(candidate).includes(DEVELOPMENT_ACCOUNT.key));
    const warnings = [];
    if (oauth && https === false && !cert)
      warnings.push("bearer tokens are refused over HTTP, as on Azure. Add --https.");
    if (oauth && hasSecret)
      warnings.push(
        "--oauth does not check token signatures, so whoever can reach the port needs no account key.",
      );
    const lacks = [
      open && `--account NAME:KEY in place of ${open.name}, which has the public development key`,
      oauth && "to run without --oauth, under which anyone can make a token that is accepted",
    ];
    return { hasSecret, warnings, lacks: lacks.filter(Boolean).join("; and ") || undefined };
  },

  queueFields,
  messageFields,
  shownFields: {},
  sendFlags: [{ spelling: "--ttl <duration>", description: 'its time to live, or "never"' }],

  faultNames: faultNames<OperationName, AzureErrorCode>(),

  info,
  handle: azureHandle,
  queueUrl({ queue, account }, known, server): string {
    const handle = azureHandle(known, server);
    return `${(account === undefined ? handle : handle.account(account)).url}/${encodeURIComponent(queue)}`;
  },
  connecting,
  start: async (host, given): Promise<Service<AzureInfo>> =>
    new (await import("./service")).AzureService(host, given),
  loadKitAdapter: async (): Promise<KitAdapter> => (await import("./kit-adapter")).azureAdapter,
} satisfies Protocol<AzureOptions, AzureInfo>;

function connecting(known: AzureInfo, { origin }: Endpoint): ConnectionGuide {
  const strings = known.accounts.map((one) => connectionString(one, pathStyleOrigin(known, origin)));
  const snippet = `import { QueueClient } from "@azure/storage-queue";

const connectionString = "${strings[0]}";
const queue = new QueueClient(connectionString, "orders");
await queue.createIfNotExists();
await queue.sendMessage("hello");`;
  return {
    readyLine: `Azure Queue service is successfully listening at ${origin}`,
    banner: strings.map((text) => `Connection string: ${text}`),
    env: {
      AZURE_STORAGE_CONNECTION_STRING: strings[0],
      AzureWebJobsStorage: strings[0],
      // WebJobs reads this one first.
      ConnectionStrings__AzureWebJobsStorage: strings[0],
      // The Functions host would otherwise keep its keys in blobs.
      AzureWebJobsSecretStorageType: "files",
    },
    snippets: [
      { label: "Connection string", text: strings.join("\n") },
      { label: "Azure snippet", text: snippet },
    ],
  };
}
