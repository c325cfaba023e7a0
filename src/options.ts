import type { AccountOptions } from "./azure/accounts";
import type { Seed, SqsCredentials } from "./control/types";
import { UsageError } from "./support/errors";
import type { LogSink } from "./support/log";

export interface SqsOptions {
  /** The default, 0, takes a free port. */
  port?: number;
  /** Requests must then be signed with this pair. By default any credentials are accepted. */
  credentials?: SqsCredentials;
}

export interface EmulatorOptions {
  /** The default is 127.0.0.1. */
  host?: string;
  /** The default, 0, takes a free port. */
  port?: number;
  /** Host names to serve besides addresses, single labels and the names that no web site can have. */
  allowHosts?: string[];
  /** The folder to keep data in. Without one, data is kept in memory. */
  location?: string;
  /** On by default. Without it a write does not wait for the disk, and a power cut may lose the last few. */
  fsync?: boolean;
  /** Adds Azure's inconveniences: QueueBeingDeleted, the date check and throttling. */
  strict?: boolean;
  /** These replace the development account. The first is the one that `connectionString` is for. */
  accounts?: AccountOptions[];
  /** Serves HTTPS with a self-signed certificate, which `clientOptions` trusts. */
  https?: boolean;
  /** Serves HTTPS with this file: a PEM certificate together with `key`, or a PFX file. */
  cert?: string;
  key?: string;
  /** The password of the PFX file or of the key. */
  password?: string;
  /** Accepts bearer tokens, without checking their signature. It turns `https` on unless that is given. */
  oauth?: boolean;
  /** Never takes the account from the host name, even if that starts with an account's name. */
  pathStyleOnly?: boolean;
  /** Also serves Amazon SQS, on a port of its own. */
  sqs?: boolean | SqsOptions;
  /** A seed, or a JSON or YAML file of one. Queues that exist already are left as they are. */
  seed?: Seed | string;
  /** What the control API asks for. One is made up if an account has a key of its own. */
  token?: string;
  /** Gets a line for each request and warning. By default nothing is logged. */
  log?: LogSink;
}

const TYPES: Record<keyof EmulatorOptions, string[]> = {
  host: ["string"],
  port: ["number"],
  allowHosts: ["array"],
  location: ["string"],
  fsync: ["boolean"],
  strict: ["boolean"],
  accounts: ["array"],
  https: ["boolean"],
  cert: ["string"],
  key: ["string"],
  password: ["string"],
  oauth: ["boolean"],
  pathStyleOnly: ["boolean"],
  sqs: ["boolean", "object"],
  seed: ["object", "string"],
  token: ["string"],
  log: ["function"],
};

/** For callers without TypeScript, whose misspelt `location` would otherwise keep their data in memory. */
export function checkOptions(options: EmulatorOptions): void {
  for (const [name, value] of Object.entries(options)) {
    const types = Object.hasOwn(TYPES, name) ? TYPES[name as keyof EmulatorOptions] : undefined;
    if (!types)
      throw new UsageError(`There is no option "${name}". The options are ${Object.keys(TYPES).join(", ")}.`);
    if (value !== undefined && !types.includes(Array.isArray(value) ? "array" : typeof value)) {
      throw new UsageError(`The option "${name}" must be of type ${types.join(" or ")}.`);
    }
    if (value === "" && name !== "password") throw new UsageError(`The option "${name}" is empty.`);
  }
  if (/[^\x21-\x7e]/.test(options.token ?? ""))
    throw new UsageError("The token must be visible ASCII, without spaces.");
  if (options.allowHosts?.some((name) => !/^(\*\.)?[\w-]+(\.[\w-]+)*$/.test(name)))
    throw new UsageError(
      "--allow-host takes a host name such as queues.example.test, with no scheme or port.",
    );
  checkPort("port", options.port);
  if (typeof options.sqs === "object") checkSqsOptions(options.sqs);
  if (options.key !== undefined && options.cert === undefined) throw new UsageError("--key needs --cert.");
}

function checkSqsOptions({ port, credentials, ...rest }: SqsOptions): void {
  const [unknown] = Object.keys(rest);
  if (unknown)
    throw new UsageError(`There is no option "sqs.${unknown}". The options are port and credentials.`);
  checkPort("sqs.port", port);
  if (
    credentials === undefined ||
    (/^[\w-]+$/.test(credentials.accessKeyId ?? "") && credentials.secretAccessKey)
  )
    return;
  throw new UsageError(
    "SQS credentials need an access key id of letters and digits, and a secret access key.",
  );
}

function checkPort(name: string, port: number | undefined): void {
  if (port === undefined || (Number.isInteger(port) && port >= 0 && port <= 65535)) return;
  throw new UsageError(`The option "${name}" must be a whole number from 0 to 65535.`);
}
