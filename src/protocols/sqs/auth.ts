// AWS Signature Version 4, in the Authorization header or in a presigned URL.
import { createHmac, hash } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { type HostRule, isFromOtherSite } from "../../net/hosts";
import { realNow } from "../../util/real-time";
import { rememberingLast } from "../../util/remember-last";
import { secretsMatch } from "../../util/secrets";
import { MINUTE, SECOND } from "../../util/units";
import { splitUrl } from "../../util/urls";
import type { SqsAccount, SqsAccounts } from "./accounts";
import { SqsError } from "./errors";
import { isRegion } from "./model";

interface SigningCredential {
  accessKeyId: string;
  /** Date, region, service and terminator. */
  scope: string[];
  region: string | undefined;
}

const PATTERNS = {
  Credential: /Credential=([^,\s]*)/,
  SignedHeaders: /SignedHeaders=([^,\s]*)/,
  Signature: /Signature=([^,\s]*)/,
};
const MAX_SKEW_MS = 15 * MINUTE;
const UNKNOWN_KEY =
  "The access key id is neither that of --sqs-credentials nor that of a sandbox that exists.";
const WRONG_SECRET =
  "The access key id is known, but the secret access key is wrong, or the request was changed after it was signed.";

export function authenticate(
  incoming: IncomingMessage,
  body: Buffer,
  accounts: SqsAccounts,
  hosts: HostRule,
): { account: SqsAccount; region: string | undefined } {
  const credential = credentialOf(incoming);
  const account = accounts.find(credential?.accessKeyId ?? "");
  // Any web page can send a form to this port, but cannot add a header to it.
  const cannotBeForm = incoming.headers.authorization !== undefined || accounts.areVerified;
  if ((!credential && !account) || (!cannotBeForm && isFromOtherSite(incoming.headers)))
    throw new SqsError("MissingAuthenticationToken");
  if (!account) throw new SqsError("InvalidClientTokenId", undefined, UNKNOWN_KEY);
  const hostRefusal = !accounts.areVerified && hosts.refusalOf(incoming.headers.host);
  if (hostRefusal) throw new SqsError("AccessDenied", hostRefusal);
  if (accounts.areVerified) verify(incoming, body, credential!, account.credentials.secretAccessKey);
  return { account, region: credential?.region };
}

/** The account that a request says it is from, which proves nothing. */
export function claimedAccount(incoming: IncomingMessage, accounts: SqsAccounts): SqsAccount | undefined {
  return accounts.find(credentialOf(incoming)?.accessKeyId ?? "");
}

function credentialOf(incoming: IncomingMessage): SigningCredential | undefined {
  const isSigned = incoming.headers.authorization || incoming.url!.includes("X-Amz-Credential=");
  return isSigned ? readCredential(partOf(incoming, "Credential")) : undefined;
}

const readCredential = rememberingLast((credential): SigningCredential => {
  const [accessKeyId = "", ...scope] = credential.split("/");
  return { accessKeyId, scope, region: isRegion(scope[1] ?? "") ? scope[1] : undefined };
});

function partOf({ headers: { authorization }, url }: IncomingMessage, name: keyof typeof PATTERNS): string {
  return (
    (authorization ? PATTERNS[name].exec(authorization)?.[1] : parametersOf(url!).get(`X-Amz-${name}`)) ?? ""
  );
}

function verify(incoming: IncomingMessage, body: Buffer, { scope }: SigningCredential, secret: string): void {
  const { headers, url } = incoming;
  const presigned = headers.authorization ? undefined : parametersOf(url!);
  const signedHeaders = partOf(incoming, "SignedHeaders");
  const signature = partOf(incoming, "Signature");
  const date = presigned?.get("X-Amz-Date") ?? (headers["x-amz-date"] as string | undefined) ?? "";
  const lifetimeMs = presigned ? (Number(presigned.get("X-Amz-Expires")) || 0) * SECOND : MAX_SKEW_MS;
  const time = Date.parse(date.replace(/^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z$/, "$1-$2-$3T$4:$5:$6Z"));
  if (scope.length !== 4 || !signature || Number.isNaN(time) || !signedHeaders.split(";").includes("host")) {
    throw new SqsError(
      "IncompleteSignature",
      "The signature needs Credential, SignedHeaders with host, Signature and X-Amz-Date.",
    );
  }
  if (scope[2] !== "sqs")
    throw new SqsError("SignatureDoesNotMatch", "Credential should be scoped to correct service: 'sqs'.");
  const toSign = [
    "AWS4-HMAC-SHA256",
    date,
    scope.join("/"),
    hash("sha256", canonicalRequest(incoming, body, signedHeaders)),
  ].join("\n");
  const digest = [...scope, toSign].reduce(
    (key, text) => createHmac("sha256", key).update(text).digest(),
    Buffer.from(`AWS4${secret}`),
  );
  if (!secretsMatch(signature, digest.toString("hex")) || !date.startsWith(scope[0]!))
    throw new SqsError("SignatureDoesNotMatch", undefined, WRONG_SECRET);
  if (realNow() > time + lifetimeMs)
    throw new SqsError("SignatureDoesNotMatch", `Signature expired: ${date} is too long ago.`);
  if (realNow() < time - MAX_SKEW_MS)
    throw new SqsError("SignatureDoesNotMatch", `Signature not yet current: ${date} is in the future.`);
}

function canonicalRequest(
  { method, url = "", headersDistinct }: IncomingMessage,
  body: Buffer,
  signedHeaders: string,
): string {
  const path = splitUrl(url).path.split("/").map(encode).join("/");
  const query = [...parametersOf(url)]
    .filter(([name]) => name !== "X-Amz-Signature")
    .map(([name, value]) => `${encode(name)} ${encode(value)}`)
    .sort();
  const headers = [...new Set(signedHeaders.split(";"))].map((name) => {
    const values = Object.hasOwn(headersDistinct, name) ? headersDistinct[name]! : [];
    return `${name}:${values.map((value) => value.replace(/\s+/g, " ")).join()}\n`;
  });
  return [
    method,
    path,
    query.join("&").replaceAll(" ", "="),
    headers.join(""),
    signedHeaders,
    hash("sha256", body),
  ].join("\n");
}

function parametersOf(url: string): URLSearchParams {
  return new URLSearchParams(splitUrl(url).query);
}

function encode(text: string): string {
  return encodeURIComponent(text).replace(
    /[!'()*]/g,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}
