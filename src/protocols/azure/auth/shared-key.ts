import { createHmac } from "node:crypto";
import { realNow } from "../../../util/real-time";
import { secretsMatch } from "../../../util/secrets";
import { MINUTE } from "../../../util/units";
import type { Address } from "../address";
import { authenticationFailed } from "../errors";
import type { AzureRequest } from "../request";
import { supports } from "../versions";

type KeyScheme = "SharedKey" | "SharedKeyLite";

const MAX_SKEW_MS = 15 * MINUTE;

/** The ways in which official SDKs depart from the documented string to sign. Each is a bit in a mask. */
const SigningQuirk = {
  CultureOrder: 1,
  KeepsWhiteSpace: 2,
  DropsEmptyParameters: 4,
  SignsBothDates: 8,
  SignsPrimaryPath: 16,
  OtherZeroLength: 32,
};
const QUIRK_COMBINATIONS = 64;

export function checkSharedKey(
  request: AzureRequest,
  address: Address,
  scheme: KeyScheme,
  credentials: string,
): void {
  const { account } = address;
  const colon = credentials.indexOf(":");
  const signature = credentials.slice(colon + 1);
  if (credentials.slice(0, colon) !== account.name) {
    throw authenticationFailed(
      `The Authorization header is not for the account in the URL, '${account.name}'.`,
    );
  }

  const documented = stringToSign(request, address, scheme, 0);
  if (isSignedBy(request, account.keys, documented, signature)) return;
  // Only the quirks that make a difference to this request are combined.
  let possible = 0;
  for (const quirk of Object.values(SigningQuirk))
    if (stringToSign(request, address, scheme, quirk) !== documented) possible |= quirk;
  for (let quirks = 1; quirks < QUIRK_COMBINATIONS; quirks++) {
    if ((quirks & possible) !== quirks) continue;
    if (isSignedBy(request, account.keys, stringToSign(request, address, scheme, quirks), signature)) return;
  }
  throw authenticationFailed(
    `The MAC signature found in the HTTP request '${signature}' is not the same as any computed signature. ` +
      `Server used following string to sign: '${documented}'.`,
    `The signature matches no key of account ${account.name}.`,
  );
}

export function isSignedBy(request: AzureRequest, keys: Buffer[], text: string, signature: string): boolean {
  request.signer = keys.find((key) =>
    secretsMatch(signature, createHmac("sha256", key).update(text).digest("base64")),
  );
  return request.signer !== undefined;
}

export function checkDate(request: AzureRequest, mustBeRecent: boolean): void {
  const date = request.header("x-ms-date") ?? request.header("date");
  if (!date) throw authenticationFailed("Request date header not specified");
  if (!mustBeRecent) return;
  const age = realNow() - Date.parse(date);
  if (Number.isNaN(age)) throw authenticationFailed("The Date header in the request is incorrect.");
  if (age > MAX_SKEW_MS) throw authenticationFailed(`Request date header too old: '${date}'`);
  if (age < -MAX_SKEW_MS) throw authenticationFailed(`Request date header too far in the future: '${date}'`);
}

function stringToSign(request: AzureRequest, address: Address, scheme: KeyScheme, quirks: number): string {
  const headers = request.incoming.headers as Record<string, string | undefined>;
  const date = headers["x-ms-date"] === undefined || quirks & SigningQuirk.SignsBothDates ? headers.date : "";
  const content = `${headers["content-md5"] ?? ""}\n${headers["content-type"] ?? ""}\n${date ?? ""}`;
  const isSecondaryInPath = address.isSecondary && address.basePath !== "";
  const path =
    isSecondaryInPath && quirks & SigningQuirk.SignsPrimaryPath
      ? request.path.replace("-secondary", "")
      : request.path;
  const resource = `${canonicalHeaders(request, quirks)}/${address.account.name}${path}`;

  if (scheme === "SharedKeyLite") {
    const comp = request.query.get("comp");
    return `${request.method}\n${content}\n${resource}${comp === undefined ? "" : `?comp=${comp}`}`;
  }
  return (
    `${request.method}\n${headers["content-encoding"] ?? ""}\n${headers["content-language"] ?? ""}\n` +
    `${signedLength(request, quirks)}\n${content}\n${headers["if-modified-since"] ?? ""}\n` +
    `${headers["if-match"] ?? ""}\n${headers["if-none-match"] ?? ""}\n` +
    `${headers["if-unmodified-since"] ?? ""}\n${headers.range ?? ""}\n` +
    `${resource}${canonicalQuery(request, quirks)}`
  );
}

function signedLength(request: AzureRequest, quirks: number): string {
  const length = request.header("content-length") ?? "";
  if (length !== "0" && length !== "") return length;
  if (supports(request.version!, "zeroLengthSignedAsEmpty")) return "";
  // Old clients and their HTTP stacks disagree about whether an empty body has a length.
  return quirks & SigningQuirk.OtherZeroLength ? (length === "0" ? "" : "0") : length;
}

function canonicalHeaders(request: AzureRequest, quirks: number): string {
  const names = Object.keys(request.incoming.headers).filter((name) => name.startsWith("x-ms-"));
  let text = "";
  for (const name of names.sort(quirks & SigningQuirk.CultureOrder ? compareInCulture : undefined)) {
    const value = request.header(name)!;
    const isVerbatim = quirks & SigningQuirk.KeepsWhiteSpace;
    if (value === "" && !isVerbatim && !supports(request.version!, "emptyHeadersSigned")) continue;
    text += `${name}:${isVerbatim ? value : foldWhiteSpace(value)}\n`;
  }
  return text;
}

function foldWhiteSpace(value: string): string {
  if (!value.includes("  ") && !value.includes("\t")) return value;
  return value.replace(/("[^"]*")|[ \t]+/g, (_, quoted?: string) => quoted ?? " ");
}

/** .NET's invariant culture passes over hyphens, and puts an underscore before the digits. */
function compareInCulture(a: string, b: string): number {
  const sortKey = (name: string): string => `${name.replaceAll("-", "").replaceAll("_", "/")} ${name}`;
  return sortKey(a) < sortKey(b) ? -1 : 1;
}

function canonicalQuery({ query }: AzureRequest, quirks: number): string {
  let text = "";
  for (const name of [...query.values.keys()].sort()) {
    const values = query.values.get(name)!;
    const value = values.length === 1 ? values[0]! : values.toSorted().join();
    if (value !== "" || !(quirks & SigningQuirk.DropsEmptyParameters)) text += `\n${name}:${value}`;
  }
  return text;
}
