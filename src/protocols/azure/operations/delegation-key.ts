import { realNow } from "../../../util/real-time";
import { DAY } from "../../../util/units";
import type { XmlElement } from "../../../util/xml/read";
import { writeXml } from "../../../util/xml/write";
import { delegationKey } from "../auth/sas-strings";
import { fieldsOf, readDocument, required, textOf } from "../document";
import { invalidXmlValue } from "../errors";
import { parseIsoTime } from "../iso-time";
import type { AzureResult } from "../response";
import type { AzureCall } from "./call";

const MAX_KEY_LEAD_MS = 7 * DAY;

export function getUserDelegationKey({ body, address, principal, version }: AzureCall): AzureResult {
  const root = readDocument(body, "KeyInfo");
  const { Start, Expiry, DelegatedUserTid } = fieldsOf(root, ["Start", "Expiry", "DelegatedUserTid"]);
  const now = realNow();
  const start = Start ? readTime(Start, now) : now;
  const expiry = readTime(required(Expiry, "Expiry", root), now);
  if (expiry <= Math.max(start, now))
    throw invalidXmlValue("Expiry", Expiry!.text, "must be after Start and now.");

  const fields = {
    SignedOid: principal!.objectId,
    SignedTid: principal!.tenantId,
    SignedStart: toWholeSeconds(start),
    SignedExpiry: toWholeSeconds(expiry),
    SignedService: "q",
    SignedVersion: version,
    SignedDelegatedUserTid: (DelegatedUserTid && textOf(DelegatedUserTid)) || undefined,
  };
  const key = delegationKey(address.account.keys[0]!, address.account.name, Object.values(fields));
  return { status: 200, xml: writeXml("UserDelegationKey", { ...fields, Value: key.toString("base64") }) };
}

function readTime(element: XmlElement, now: number): number {
  const time = parseIsoTime(textOf(element).trim());
  if (Math.abs(time - now) <= MAX_KEY_LEAD_MS) return time;
  throw invalidXmlValue(element.name, element.text, "must be an ISO 8601 time within 7 days of now.");
}

function toWholeSeconds(time: number): string {
  return `${new Date(time).toISOString().slice(0, 19)}Z`;
}
