import type { Sandbox, WorkerIdentity } from "../../sandbox/sandbox";
import { rememberingLast } from "../../util/remember-last";
import { isPrivate, keyIdOf, keysOf } from "./accounts";
import { AzureError, explained } from "./errors";
import { type AzureQueues, namespaceOf } from "./model";
import type { AzureRequest } from "./request";
import type { AccountOptions } from "./schemas";

/** An account that is being served. */
export class Account {
  readonly name: string;
  /** Its own, and then those of its workers. */
  keys: Buffer[];
  /** By the ids of their keys. */
  readonly workers = new Map<string, WorkerIdentity>();
  /** Whether it has a key other than the public one. */
  readonly isPrivate: boolean;
  private readonly namespace: string;

  constructor(
    options: AccountOptions,
    readonly sandbox: Sandbox,
  ) {
    this.name = options.name;
    this.keys = keysOf(options).map((key) => Buffer.from(key, "base64"));
    this.isPrivate = isPrivate(options);
    this.namespace = namespaceOf(options.name);
  }

  /** Returns the way to remove it. */
  addWorker(worker: WorkerIdentity, key: Buffer): () => void {
    this.keys = [...this.keys, key];
    this.workers.set(keyIdOf(key), worker);
    return () => {
      this.keys = this.keys.filter((one) => one !== key);
      this.workers.delete(keyIdOf(key));
    };
  }

  get queues(): AzureQueues {
    return this.sandbox.engine.namespace(this.namespace);
  }
}

/** By the number of path segments after the account. */
export const RESOURCES = ["service", "queue", "messages", "message"] as const;
export type ResourceKind = (typeof RESOURCES)[number];

/** What a URL points at. */
export interface Address {
  account: Account;
  isSecondary: boolean;
  /** The account's part of the path: empty when the host names the account. */
  basePath: string;
  /** Its length as it was sent, with any escapes. */
  basePathLength: number;
  /** The path after that, decoded, without a trailing slash. */
  segments: string[];
}

const SECONDARY = "-secondary";
const NO_ACCOUNT =
  "The URL names no account that this server has. Put the account first in the path, as in " +
  "http://127.0.0.1:10001/devstoreaccount1/myqueue, or first in the host name, as in " +
  "http://devstoreaccount1.queue.localhost:10001/myqueue. Some SDKs drop the account from the path unless " +
  "the host is an IPv4 address or the port is 10001, so write 127.0.0.1 and not localhost.";
const OTHER_SERVICES: Record<string, string> = {
  blob: "Run a blob service, such as Azurite's, and name it with --blob-endpoint or the option blobEndpoint.",
  table:
    "Run a table service, such as Azurite's, and name it with --table-endpoint or the option tableEndpoint.",
  file: "Give this client the connection string of a file service.",
};

const firstLabelOf = rememberingLast((host) => /^[^.:]*/.exec(host)![0].toLowerCase());

export class NoAccountError extends AzureError {
  constructor() {
    super("InvalidUri", explained("InvalidUri", NO_ACCOUNT).options);
  }
}

export function addressOf(
  request: AzureRequest,
  accounts: ReadonlyMap<string, Account>,
  pathStyleOnly: boolean,
): Address {
  const { path } = request;
  const sent = path.split("/").slice(1);
  const segments = path.includes("%") ? sent.map(decodeSegment) : sent;
  if (segments.at(-1) === "") segments.pop();

  const host = request.header("host") ?? "";
  const label = firstLabelOf(host);
  const inHost = pathStyleOnly ? undefined : accounts.get(primaryName(label));
  const inPath = accounts.get(primaryName(segments[0] ?? ""));
  // A container that is simply named after its account is still addressed path style.
  const isNamesake = inHost === inPath && !host.includes(".");
  if (inHost && !isNamesake)
    return { account: inHost, isSecondary: label !== inHost.name, basePath: "", basePathLength: 0, segments };
  if (inPath) {
    const first = segments.shift()!;
    return {
      account: inPath,
      isSecondary: first !== inPath.name,
      basePath: `/${first}`,
      basePathLength: `${path}/`.indexOf("/", 1),
      segments,
    };
  }
  refuseOtherService(segments[0] ?? "");
  throw new NoAccountError();
}

/**
 * Connection strings send other services' clients to ACCOUNT-SERVICE. No SDK retries a 400, or takes it to mean that
 * something does not exist. The text is one line, so that the answer to a HEAD has all of it as its status text.
 */
function refuseOtherService(firstSegment: string): void {
  const service = /-(blob|table|file)(-secondary)?$/.exec(firstSegment)?.[1];
  if (service)
    throw new AzureError("InvalidUri", { text: `Queuestone serves only queues. ${OTHER_SERVICES[service]}` });
}

export function resourceOf({ segments }: Address): ResourceKind {
  const resource = RESOURCES[segments.length];
  const isMessagePath = segments.length < 2 || segments[1]!.toLowerCase() === "messages";
  if (resource && isMessagePath && !segments.includes("")) return resource;
  throw explained("InvalidUri", "After the account come at most QUEUE, QUEUE/messages or QUEUE/messages/ID.");
}

function primaryName(name: string): string {
  return name.endsWith(SECONDARY) ? name.slice(0, -SECONDARY.length) : name;
}

function decodeSegment(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    throw explained("InvalidUri", "The path has a malformed percent escape.");
  }
}
