import { type Command, Option } from "commander";
import { parseAccounts } from "../azure/accounts";
import type { EmulatorOptions, SqsOptions } from "../options";
import { UsageError } from "../support/errors";

export type Flags = Record<string, string | string[] | boolean | undefined>;

export interface ServerSettings {
  options: EmulatorOptions;
  silent: boolean;
  verbose: boolean;
  debugFile: string | undefined;
}

const FLAGS = [
  ["--host <address>", "address to listen on (default: 127.0.0.1)"],
  ["--port <number>", "port to listen on, or 0 for a free one (default: 10001)"],
  ["--allow-host <name>", "also serve requests for this host name; repeatable"],
  ["-l, --location <folder>", "where to keep data (default: ./.queuestone)"],
  ["--in-memory", "keep nothing on disk"],
  ["--fsync", "wait for the disk before each answer (the default)"],
  ["--no-fsync", "do not wait for the disk, so that a power cut may lose the last writes"],
  ["--strict", "add Azure's inconveniences: blocked names, the date check, throttling"],
  ["--account <name:key[:key2]>", "serve this account in place of devstoreaccount1; repeatable"],
  ["--https", "serve HTTPS with a self-signed certificate"],
  ["--cert <file>", "serve HTTPS with this PEM certificate or PFX file"],
  ["--key <file>", "the PEM certificate's private key"],
  ["--pwd <password>", "the password of the PFX file or key"],
  ["--oauth [basic]", "accept bearer tokens over HTTPS, without checking signatures"],
  ["--path-style-only", "never take the account from the host name"],
  ["--sqs-port <number>", "also serve Amazon SQS, on this port"],
  ["--sqs-credentials <id:secret>", "verify SQS signatures with this key pair"],
  ["--seed <file>", "create the missing queues of this JSON or YAML file, with their messages"],
  ["--token <token>", "what the control API asks for (default: none, unless an account has its own key)"],
  ["-s, --silent", "log no requests"],
  ["--verbose", "log every request, not only refused ones"],
  ["-d, --debug <file>", "also log every request to this file"],
] as const;

/** Azurite's spellings, and our name for each. Those without one switch off things that we do not have. */
const AZURITE_FLAGS: Record<string, string | undefined> = {
  "--queueHost <address>": "host",
  "--queuePort <number>": "port",
  "--inMemoryPersistence": "inMemory",
  "--skipApiVersionCheck": undefined,
  "--disableProductStyleUrl": "pathStyleOnly",
  "--disableTelemetry": undefined,
  "-L, --loose": undefined,
  "--extentMemoryLimit <megabytes>": undefined,
  "--queueKeepAliveTimeout <seconds>": undefined,
};

const HELP = `
Each option is also an environment variable: QUEUESTONE_PORT=0, QUEUESTONE_IN_MEMORY=true and so on.
AZURITE_ACCOUNTS and the options of azurite-queue, such as --queueHost and --queuePort, work too.`;

export function addServerFlags(command: Command): Command {
  for (const [flags, description] of FLAGS) {
    const option = plainOption(flags, description);
    if (["account", "allow-host"].includes(option.name()))
      option.argParser((value, earlier: string[] = []) => [...earlier, value]);
    command.addOption(option);
  }
  for (const flags of Object.keys(AZURITE_FLAGS)) command.addOption(new Option(flags).hideHelp());
  return command.addHelpText("after", HELP);
}

export function readServerSettings(typed: Flags, env: NodeJS.ProcessEnv): ServerSettings {
  const given = { ...fromAzuriteSpellings(typed), ...typed };
  if (given.inMemory && given.location !== undefined) {
    throw new UsageError("--in-memory keeps nothing on disk, so it cannot go with --location.");
  }
  const flags = { ...fromEnvironment(env), ...given };
  const text = (name: string): string | undefined => flags[name] as string | undefined;
  const isOn = (name: string): boolean => flags[name] === true;
  if (typeof flags.oauth === "string" && flags.oauth.toLowerCase() !== "basic") {
    throw new UsageError(`--oauth takes no value but "basic", not "${flags.oauth}".`);
  }

  const accounts = [flags.account ?? env.AZURITE_ACCOUNTS ?? ""].flat().join(";");
  const isInMemory = isOn("inMemory") && given.location === undefined;
  const options: EmulatorOptions = {
    host: text("host"),
    allowHosts: String(flags.allowHost ?? "")
      .split(/[,\s]+/)
      .filter(Boolean),
    port: readPort("--port", text("port")) ?? 10001,
    location: isInMemory ? undefined : (text("location") ?? ".queuestone"),
    fsync: given.fsync === true || (flags.fsync !== false && !isOn("noFsync")),
    strict: isOn("strict"),
    accounts: accounts.trim() === "" && flags.account === undefined ? undefined : parseAccounts(accounts),
    https: isOn("https"),
    cert: text("cert"),
    key: text("key"),
    password: text("pwd"),
    oauth: Boolean(flags.oauth),
    pathStyleOnly: isOn("pathStyleOnly"),
    sqs: readSqs(text("sqsPort"), text("sqsCredentials")),
    seed: text("seed"),
    token: text("token"),
  };
  return { options, silent: isOn("silent"), verbose: isOn("verbose"), debugFile: text("debug") };
}

/** A "--no-" flag is a switch like any other, so that it is unset until it is given. */
function plainOption(flags: string, description?: string): Option {
  return Object.assign(new Option(flags, description), { negate: false });
}

function fromAzuriteSpellings(typed: Flags): Flags {
  const flags: Flags = {};
  for (const [spelling, name] of Object.entries(AZURITE_FLAGS)) {
    const value = typed[new Option(spelling).attributeName()];
    if (name && value !== undefined) flags[name] = value;
  }
  return flags;
}

function fromEnvironment(env: NodeJS.ProcessEnv): Flags {
  const flags: Flags = {};
  for (const option of FLAGS.map(([spelling]) => plainOption(spelling))) {
    const variable = `QUEUESTONE_${option.name().toUpperCase().replaceAll("-", "_")}`;
    const value = env[variable];
    // Kubernetes sets QUEUESTONE_PORT=tcp://... in every pod near a service named queuestone.
    if (!value || value.startsWith("tcp://")) continue;
    flags[option.attributeName()] = option.required ? value : readSwitch(variable, value);
  }
  return flags;
}

function readSwitch(variable: string, value: string): boolean {
  if (/^(1|true|yes|on|basic)$/i.test(value)) return true;
  if (/^(0|false|no|off)$/i.test(value)) return false;
  throw new UsageError(`${variable} must be true or false, not "${value}".`);
}

function readSqs(portText: string | undefined, pair: string | undefined): SqsOptions | undefined {
  const port = readPort("--sqs-port", portText);
  if (pair === undefined) return port === undefined ? undefined : { port };
  const [, accessKeyId, secretAccessKey] = /^([^:]+):(.+)$/.exec(pair) ?? [];
  if (port === undefined) throw new UsageError("--sqs-credentials needs --sqs-port.");
  if (!accessKeyId || !secretAccessKey)
    throw new UsageError("--sqs-credentials must be ACCESS_KEY_ID:SECRET_ACCESS_KEY.");
  return { port, credentials: { accessKeyId, secretAccessKey } };
}

function readPort(flag: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) <= 65535) return Number(text);
  throw new UsageError(`${flag} must be a number from 0 to 65535, not "${text}".`);
}
