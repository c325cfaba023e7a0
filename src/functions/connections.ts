// Which settings are storage connections, and what each becomes so that it leads to the emulator.
import type { ClientSettings } from "../client/handle";
import { DEVELOPMENT_ACCOUNT } from "../protocols/azure/accounts";
import { connectionStringParts, StorageAccount } from "./storage-account";

const STORAGE_PARTS = [
  "usedevelopmentstorage",
  "queueendpoint",
  "blobendpoint",
  "tableendpoint",
  "fileendpoint",
];
const AZURE_URL =
  /^https?:\/\/(?<account>[a-z0-9]+)(?:-secondary)?\.(?:z\d+\.|privatelink\.)?(?<service>queue|blob|dfs|table|file)\.(?:core\.(?:windows\.net|usgovcloudapi\.net|chinacloudapi\.cn)|storage\.azure\.net)(?::\d+)?(?<path>\/[^?]*)?(?<query>\?.*)?$/i;
const DEVELOPMENT_URL =
  /^https?:\/\/[^/]+:(?<port>1000[0-2])\/(?<account>devstoreaccount1)(?<path>\/[^?]*)?(?<query>\?.*)?$/;
const DEVELOPMENT_SERVICES: Record<string, string> = { 10000: "blob", 10001: "queue", 10002: "table" };
/** The settings of a connection that uses an identity. */
const IDENTITY_SETTING = /(?:__|:)(?:(?<service>queue|blob|table)ServiceUri|(?<isName>accountName))$/i;
const KEY = /^[A-Za-z0-9+/]{86}==$/;
/** Azure marks the storage keys that it has made since 2022. Others have the same form as a database's. */
const MARKED_KEY = /\+ASt.{6}==$/;
const STORAGE_WORD = /storage|queue|blob/i;
const SAS_TOKEN = /^(?=(?:.*&|\?)?sv=\d{4}-)(?=.*[?&]sig=)\??\w+=\S*$/;

export class Connections {
  private readonly accounts = new Map<string, StorageAccount>();
  private readonly knownKeys: Set<string | undefined>;

  /** `values` are the app's settings, whose connection strings show which other values are keys. */
  constructor(
    private readonly emulator: ClientSettings,
    values: string[],
  ) {
    const keys = values
      .filter(isConnectionString)
      .map((text) => connectionStringParts(text).get("accountkey"));
    this.knownKeys = new Set([DEVELOPMENT_ACCOUNT.key, ...keys.filter(Boolean)]);
  }

  /** The emulator's account of that name if it has one, and otherwise its first. */
  account(name = ""): StorageAccount {
    if (!this.accounts.has(name)) {
      let handle;
      try {
        handle = this.emulator.account(name);
      } catch {
        handle = this.emulator;
      }
      this.accounts.set(name, new StorageAccount(handle));
    }
    return this.accounts.get(name)!;
  }

  /** Any other setting is returned as it is. */
  redirect(name: string, value: string): string {
    const text = value.trim();
    const identity = IDENTITY_SETTING.exec(name)?.groups;
    if (identity?.isName) return this.account(text).name;
    if (isConnectionString(text) || /(?:^|:|__)AzureWebJobsStorage$/i.test(name))
      return this.account(accountNameIn(text)).handle.connectionString;
    const url = (AZURE_URL.exec(text) ?? DEVELOPMENT_URL.exec(text))?.groups;
    if (url) {
      const account = this.account(url.account);
      const service = (url.service ?? DEVELOPMENT_SERVICES[url.port!]!).toLowerCase().replace("dfs", "blob");
      return account.endpoint(service) + (url.path ?? "") + (url.query ? `?${account.sas}` : "");
    }
    if (identity) return this.account().endpoint(identity.service!.toLowerCase());
    if (SAS_TOKEN.test(text)) return (text.startsWith("?") ? "?" : "") + this.account().sas;
    const isKey = KEY.test(text) && (MARKED_KEY.test(text) || STORAGE_WORD.test(name));
    return isKey || this.knownKeys.has(text) ? this.account().key : value;
  }
}

/** Those of Cosmos DB and Service Bus have an `AccountEndpoint` or an `Endpoint`, and none of these. */
function isConnectionString(text: string): boolean {
  if (!text.includes("=")) return false;
  const parts = connectionStringParts(text.replace(/^["']/, ""));
  return (
    STORAGE_PARTS.some((name) => parts.has(name)) ||
    (parts.has("accountname") && (parts.has("accountkey") || parts.has("sharedaccesssignature")))
  );
}

/** `text` is a connection string, a service's URL or an account's name. */
export function accountNameIn(text: string): string {
  const parts = connectionStringParts(text);
  if (parts.has("usedevelopmentstorage")) return DEVELOPMENT_ACCOUNT.name;
  const url = parts.get("queueendpoint") ?? text;
  const named =
    parts.get("accountname") ?? (AZURE_URL.exec(url) ?? DEVELOPMENT_URL.exec(url))?.groups!.account;
  return (named ?? (/^\w+$/.test(text) ? text : "")).toLowerCase();
}
