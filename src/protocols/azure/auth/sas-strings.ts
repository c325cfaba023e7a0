// What each kind of shared access signature signs, by its version.
import { createHmac } from "node:crypto";
import type { QueryParameters } from "../query";
import { supports } from "../versions";

/** The parameters that describe a user delegation key, in the order in which they are signed. */
export const DELEGATION_KEY_FIELDS = ["skoid", "sktid", "skt", "ske", "sks", "skv", "skdutid"];

export function accountSasString(query: QueryParameters, version: string, account: string): string {
  const names = ["sp", "ss", "srt", "st", "se", "sip", "spr", "sv"];
  if (supports(version, "encryptionScopeInSas")) names.push("ses");
  return `${account}\n${lines(query, names)}\n`;
}

export function serviceSasString(
  query: QueryParameters,
  version: string,
  account: string,
  queue: string,
): string {
  const tail = supports(version, "ipAndProtocolInSas") ? ["si", "sip", "spr", "sv"] : ["si", "sv"];
  const service = supports(version, "serviceNameInSas") ? "/queue" : "";
  return queueSasString(query, `${service}/${account}/${queue}`, tail);
}

export function delegationSasString(query: QueryParameters, account: string, queue: string): string {
  const tail = [...DELEGATION_KEY_FIELDS, "sduoid", "sip", "spr", "sv"];
  return queueSasString(query, `/queue/${account}/${queue}`, tail);
}

/** Derived rather than stored, so a key outlives a restart and cannot be used with another account. */
export function delegationKey(accountKey: Buffer, account: string, fields: (string | undefined)[]): Buffer {
  const description = JSON.stringify(["user delegation key", account, ...fields]);
  return createHmac("sha256", accountKey).update(description).digest();
}

function queueSasString(query: QueryParameters, resource: string, tail: string[]): string {
  return `${lines(query, ["sp", "st", "se"])}\n${resource}\n${lines(query, tail)}`;
}

function lines(query: QueryParameters, names: string[]): string {
  return names.map((name) => query.get(name) ?? "").join("\n");
}
