import type { XmlElement } from "../../../util/xml/read";
import { firstIllegalCharacter } from "../../../util/xml/text";
import { writeXml } from "../../../util/xml/write";
import { fieldsOf, itemsOf, readDocument, textOf } from "../document";
import { invalidXml } from "../errors";
import { normalizeIsoTime } from "../iso-time";
import type { AccessPolicy } from "../model";
import type { AzureResult } from "../response";
import { supports } from "../versions";
import { type AzureCall, queueOf } from "./call";

const MAX_POLICIES = 5;
const MAX_ID_LENGTH = 64;

export function getQueueAcl(call: AzureCall): AzureResult {
  const order = supports(call.version, "permissionsInRaupOrder") ? "raup" : "rpau";
  const items = queueOf(call).attributes.policies.map(({ id, start, expiry, permissions }) => {
    const letters = permissions && [...order].filter((letter) => permissions.includes(letter)).join("");
    const policy = { Start: start, Expiry: expiry, Permission: letters };
    const isEmpty = Object.values(policy).every((value) => value === undefined);
    return { Id: id, AccessPolicy: isEmpty ? undefined : policy };
  });
  return { status: 200, xml: writeXml("SignedIdentifiers", { SignedIdentifier: items }) };
}

export function setQueueAcl(call: AzureCall): AzureResult {
  const items =
    call.body.length > 0 ? itemsOf(readDocument(call.body, "SignedIdentifiers"), "SignedIdentifier") : [];
  const policies = checkPolicies(items.map(readPolicy));
  const queue = queueOf(call);
  queue.setAttributes({ ...queue.attributes, policies });
  return { status: 204 };
}

/** Returns them with their times in Azure's form. */
export function checkPolicies(policies: AccessPolicy[]): AccessPolicy[] {
  // Azure gives no reason for these, so only the log has one.
  const refuse = (reason: string): never => {
    throw invalidXml("", undefined, reason);
  };
  const time = (text: string | undefined): string | undefined =>
    text && (normalizeIsoTime(text) ?? refuse(`"${text}" is not an ISO 8601 time.`));
  if (policies.length > MAX_POLICIES) refuse(`A queue has at most ${MAX_POLICIES} policies.`);
  if (new Set(policies.map(({ id }) => id)).size < policies.length) refuse("Two policies have the same id.");
  return policies.map(({ id, start, expiry, permissions }) => {
    checkId(id);
    if (firstIllegalCharacter(id)) refuse(`An id has ${firstIllegalCharacter(id)}, which XML cannot hold.`);
    if (permissions && /[^raup]/.test(permissions)) refuse("A policy's permissions are letters from raup.");
    return { id, start: time(start), expiry: time(expiry), permissions };
  });
}

function readPolicy(item: XmlElement): AccessPolicy {
  const { Id, AccessPolicy } = fieldsOf(item, ["Id", "AccessPolicy"]);
  const id = Id ? textOf(Id) : "";
  checkId(id, item.next);
  const fields = AccessPolicy ? fieldsOf(AccessPolicy, ["Start", "Expiry", "Permission"]) : {};
  const value = (element?: XmlElement): string | undefined =>
    (element && textOf(element).trim()) || undefined;
  return {
    id,
    start: value(fields.Start),
    expiry: value(fields.Expiry),
    permissions: value(fields.Permission),
  };
}

function checkId(id: string, position?: XmlElement["next"]): void {
  if (id !== "" && id.length <= MAX_ID_LENGTH) return;
  throw invalidXml("Signed identifier ID cannot be empty or over 64 characters in length", position);
}
