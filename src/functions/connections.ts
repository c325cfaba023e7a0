// Which settings are storage connections, and what each becomes so that it leads to the emulator.
import type { ClientSettings } from "../client/handle";
import { DEVELOPMENT_ACCOUNT } from "../protocols/azure/accounts";
import { parsed } from "./json";
import { connectionStringParts, StorageAccount } from "./storage-account";

const STORAGE_PARTS = [
  "usedevelopmentstorage",
  "queueendpoint",
  "blobendpoint",
  "tableendpoint",
  "fileendpoint",
];
/** A URL inside a longer text ends at a space, a quote, a semicolon or the next URL of a list. */
const IN_URL = String.raw`(?!,https?:)[^\s"';]`;
const URL_END = String.raw`(?![\w.-])(?<path>/(?:(?!\?)${IN_URL})*)?(?<query>\?(?:${IN_URL})*)?`;
const STORAGE_URLS = [
  /https?:\/\/(?<account>[a-z0-9]+)(?:-[a-z]+)?\.(?:z\d+\.|privatelink\.)?(?<service>queue|blob|dfs|table|file)\.(?:core\.(?:windows\.net|usgovcloudapi\.net|chinacloudapi\.cn)|storage\.azure\.net)(?::\d+)?/,
  /https?:\/\/[^/\s]+:(?<port>1000[0-2])\/(?<account>devstoreaccount1)/,
].map(({ source }) => new RegExp(source + URL_END, "gi"));
const DEVELOPMENT_SERVICES: Record<string, string> = { 10000: "blob", 10001: "queue", 10002: "table" };
/** The settings of a connection that uses an identity. */
const IDENTITY_SETTING = /(?:__|:)(?:(?<service>queue|blob|table)ServiceUri|(?<isName>accountName))$/i;
const KEY = /^[A-Za-z0-9+/]{86}==$/;
/** Azure marks the storage keys that it has made since 2022. Others have the same form as a database's. */
const MARKED_KEY = /\+ASt.{6}==$/;
const KEY_NAME = /storage|queue|blob|^(?:azure_)?account_?key$/i;
/** From the first parameter that may be a SAS token's. */
const PARAMETERS = new RegExp(String.raw`\b(?:s[a-z]{1,4}|tn)=(?:(?!\?)${IN_URL})*`, "g");
const SAS_TOKEN = /^(?=.*\bsv=\d{4}-)(?=.*\bsig=)/;
const JSON_STRING = /"(?:[^"\\]|\\.)*"/g;

export class Connections {
  private readonly accounts = new Map<string, StorageAccount>();

  /** `values` are the app's settings as they are now, whose connection strings show which other values are keys. */
  constructor(
    private readonly emulator: ClientSettings,
    private readonly values: () => (string | undefined)[],
  ) {}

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
    if (/(?:^|:|__)AzureWebJobsStorage$/i.test(name)) return this.connectionStringFor(text);
    if (/^[{[]/.test(text) && parsed(text) !== text)
      return value.replace(JSON_STRING, (written) => {
        const given = JSON.parse(written) as string;
        const redirected = this.redirect(name, given);
        return redirected === given ? written : JSON.stringify(redirected);
      });
    if (isConnectionString(text)) return this.connectionStringFor(text);
    if (identity) return this.account(accountNameIn(text)).endpoint(identity.service!.toLowerCase());
    if (KEY.test(text)) return this.keyFor(name, text) ?? value;
    return this.redirectUrls(value);
  }

  private connectionStringFor(text: string): string {
    return this.account(accountNameIn(text)).handle.connectionString;
  }

  /** Undefined if it is not known to be a storage account's. */
  private keyFor(name: string, key: string): string | undefined {
    const source = this.values().find((value) => value?.includes(key) && isConnectionString(value));
    if (source) return this.account(accountNameIn(source)).key;
    const isStorageKey = key === DEVELOPMENT_ACCOUNT.key || MARKED_KEY.test(key) || KEY_NAME.test(name);
    return isStorageKey ? this.account().key : undefined;
  }

  /** And any SAS token, also one that is alone or follows a domain of the user's own. */
  private redirectUrls(text: string): string {
    const redirectUrl = (...match: unknown[]): string => {
      const url = match.at(-1) as Record<string, string | undefined>;
      const account = this.account(url.account);
      const service = (url.service ?? DEVELOPMENT_SERVICES[url.port!]!).toLowerCase().replace("dfs", "blob");
      return account.endpoint(service) + (url.path ?? "") + (url.query ? `?${account.sas}` : "");
    };
    const signed = text.replace(PARAMETERS, (found) => (SAS_TOKEN.test(found) ? this.account().sas : found));
    return STORAGE_URLS.reduce((result, pattern) => result.replace(pattern, redirectUrl), signed);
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
    parts.get("accountname") ??
    STORAGE_URLS.flatMap((pattern) => [...url.matchAll(pattern)])[0]?.groups!.account;
  return (named ?? (/^\w+$/.test(text) ? text : "")).toLowerCase();
}
