import { isIPv4 } from "node:net";
import { httpDate } from "../../../net/dates";
import { realNow } from "../../../util/real-time";
import type { Address } from "../address";
import { authenticationFailed, AzureError, invalidParameter } from "../errors";
import { parseIsoTime } from "../iso-time";
import type { Operation } from "../operations/table";
import type { AzureRequest } from "../request";
import { type VersionedFeature, FIRST_VERSION, isVersion, supports } from "../versions";
import type { Principal } from "./bearer";
import {
  accountSasString,
  DELEGATION_KEY_FIELDS,
  delegationKey,
  delegationSasString,
  serviceSasString,
} from "./sas-strings";
import { isSignedBy } from "./shared-key";

interface SasCheck {
  request: AzureRequest;
  address: Address;
  operation: Operation;
  /** From a bearer token sent along with the SAS. */
  principal: Principal | undefined;
}

/** The part of a grant that may come from the token or from a stored policy. */
type SasGrant = Record<"sp" | "st" | "se", string | undefined>;

const RESOURCE_TYPES = { service: "s", queue: "c", messages: "o", message: "o" };

export function checkSas(check: SasCheck): void {
  const { query } = check.request;
  if (query.get("ss") ?? query.get("srt")) checkAccountSas(check);
  else if (query.get("skoid")) checkDelegationSas(check);
  else checkServiceSas(check);
}

function checkAccountSas({ request, address: { account }, operation }: SasCheck): void {
  const { query } = request;
  const services = query.get("ss");
  const types = query.get("srt");
  if (!services || !types || query.get("si"))
    throw malformed("an account SAS needs ss and srt, and has no si");
  const signed = accountSasString(query, versionOf(request, "accountSas"), account.name);
  checkSignature(request, account.keys, signed);
  const permissions = checkGrant(request, grantOf(request));
  if (!services.includes("q")) {
    throw new AzureError("AuthorizationServiceMismatch", {
      beforeVersion: true,
      reason: "The SAS's ss lacks q.",
    });
  }
  const type = RESOURCE_TYPES[operation.route[1]];
  if (operation.accountSas && !types.includes(type)) {
    throw new AzureError("AuthorizationResourceTypeMismatch", { reason: `The SAS's srt lacks ${type}.` });
  }
  checkPermission(operation, operation.accountSas, permissions, "an account SAS");
}

function checkServiceSas({ request, address, operation }: SasCheck): void {
  const { account, segments } = address;
  const version = versionOf(request, "serviceSas");
  const signed = serviceSasString(request.query, version, account.name, segments[0] ?? "");
  checkSignature(request, account.keys, signed);
  checkQueueLetters(request);
  const permissions = checkGrant(request, withStoredPolicy(request, address));
  checkPermission(operation, operation.serviceSas, permissions, "a service SAS");
}

function checkDelegationSas({ request, address, operation, principal }: SasCheck): void {
  const { account, segments } = address;
  const { query } = request;
  versionOf(request, "userDelegation");
  if (query.get("si")) throw malformed("a user delegation SAS has no si");
  const description = DELEGATION_KEY_FIELDS.map((name) => query.get(name));
  const keys = account.keys.map((key) => delegationKey(key, account.name, description));
  checkSignature(request, keys, delegationSasString(query, account.name, segments[0] ?? ""));
  checkQueueLetters(request);
  checkPeriod("key time frame: Key", query.get("skt"), query.get("ske") ?? "");
  const permissions = checkGrant(request, grantOf(request));
  const user = query.get("sduoid");
  const tenant = query.get("skdutid") ?? query.get("sktid");
  if (user && (principal?.objectId !== user || principal.tenantId !== tenant)) {
    throw authenticationFailed(
      "The SAS is bound to a user (sduoid), and the request has no bearer token of that user.",
    );
  }
  checkPermission(operation, operation.serviceSas, permissions, "a user delegation SAS");
}

function versionOf({ query }: AzureRequest, kind: VersionedFeature): string {
  const version = query.get("sv") ?? "";
  if (!isVersion(version) || !supports(version, kind))
    throw malformed(`sv must be ${FIRST_VERSION[kind]} or later`);
  if ((query.get("sip") ?? query.get("spr")) && !supports(version, "ipAndProtocolInSas")) {
    throw malformed(`sip and spr need an sv of ${FIRST_VERSION.ipAndProtocolInSas} or later`);
  }
  return version;
}

function checkSignature(request: AzureRequest, keys: Buffer[], text: string): void {
  if (isSignedBy(request, keys, text, request.query.get("sig") ?? "")) return;
  throw authenticationFailed(
    `Signature did not match. String to sign used was ${text}`,
    "The SAS signature does not match.",
  );
}

function checkQueueLetters({ query }: AzureRequest): void {
  if (!/^r?a?u?p?$/.test(query.get("sp") ?? ""))
    throw malformed("sp must be letters from raup, in that order, once each");
}

function grantOf({ query }: AzureRequest): SasGrant {
  return { sp: query.get("sp"), st: query.get("st"), se: query.get("se") };
}

function withStoredPolicy(request: AzureRequest, { account, segments }: Address): SasGrant {
  const grant = grantOf(request);
  const id = request.query.get("si");
  if (id === undefined) return grant;
  const policies = account.queues.get(segments[0] ?? "")?.attributes.policies;
  const policy = policies?.find((candidate) => candidate.id === id);
  if (!policy) throw authenticationFailed("SAS identifier cannot be found for specified signed identifier");
  const stored: SasGrant = { sp: policy.permissions, st: policy.start, se: policy.expiry };
  for (const name of ["sp", "st", "se"] as const) {
    if (grant[name] && stored[name])
      throw invalidParameter(name, grant[name], "The stored access policy sets this field too");
    grant[name] ??= stored[name];
  }
  return grant;
}

/** Returns the permissions, which are valid if this does not throw. */
function checkGrant(request: AzureRequest, { sp, st, se }: SasGrant): string {
  if (!sp || !se) throw malformed("sp and se must be in the token or in its stored policy");
  checkPeriod("time frame:", st, se);
  checkProtocol(request);
  checkSourceAddress(request);
  return sp;
}

function checkPeriod(label: string, start: string | undefined, expiry: string): void {
  const from = start ? parseIsoTime(start) : -Infinity;
  const until = parseIsoTime(expiry);
  const now = realNow();
  if (Number.isNaN(from) || Number.isNaN(until)) throw malformed("a time is not in ISO 8601 form");
  if (now >= from && now < until) return;
  throw authenticationFailed(
    `Signature not valid in the specified ${label} ${start ? `Start [${httpDate(from)}] - ` : ""}` +
      `Expiry [${httpDate(until)}] - Current [${httpDate(now)}]`,
  );
}

function checkProtocol(request: AzureRequest): void {
  const protocols = request.query.get("spr") ?? "https,http";
  if (!["https", "https,http", "http,https"].includes(protocols))
    throw malformed("spr must be https or https,http");
  if (protocols === "https" && !request.isHttps) {
    throw new AzureError("AuthorizationProtocolMismatch", { reason: "The SAS allows only HTTPS." });
  }
}

function checkSourceAddress({ query, clientAddress }: AzureRequest): void {
  const range = query.get("sip")?.split("-");
  if (!range) return;
  if (range.length > 2 || !range.every((end) => isIPv4(end)))
    throw malformed("sip must be an IPv4 address or range");
  // A SAS cannot name an IPv6 address, and "localhost" may resolve to either loopback.
  const client = toNumber(clientAddress === "::1" ? "127.0.0.1" : clientAddress);
  if (client >= toNumber(range[0]!) && client <= toNumber(range.at(-1)!)) return;
  throw new AzureError("AuthorizationSourceIPMismatch", {
    text: `This request is not authorized to perform this operation using this source IP ${clientAddress}.`,
  });
}

function toNumber(address: string): number {
  return address.split(".").reduce((total, part) => total * 256 + Number(part), 0);
}

function checkPermission(
  operation: Operation,
  needed: string | undefined,
  granted: string,
  kind: string,
): void {
  if (!needed)
    throw new AzureError("AuthorizationFailure", {
      reason: `${operation.name} is never allowed by ${kind}.`,
    });
  if ([...needed].some((letter) => granted.includes(letter))) return;
  const reason = `${operation.name} needs the SAS permission ${[...needed].join(" or ")}.`;
  throw new AzureError("AuthorizationPermissionMismatch", { reason });
}

function malformed(cause: string): AzureError {
  return authenticationFailed(`Signature fields not well formed: ${cause}.`);
}
