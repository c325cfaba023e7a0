import { element, escapeText } from "../../../util/xml/text";
import { writeXml } from "../../../util/xml/write";
import { AzureError, invalidParameter } from "../errors";
import type { Metadata } from "../model";
import { MAX_INT32 } from "../query";
import type { AzureResult } from "../response";
import { supports } from "../versions";
import type { AzureCall } from "./call";

const MAX_PAGE_QUEUES = 5000;
/** A page ends early, as Azure's may, when its metadata would make the document huge. */
const MAX_PAGE_METADATA_ENTRIES = 20_000;
const MAX_PAGE_METADATA_BYTES = 4_000_000;

export function listQueues(call: AzureCall): AzureResult {
  const { query, queues, version } = call;
  const maxResults = query.integer("maxresults", 1, MAX_INT32, MAX_PAGE_QUEUES);
  const includesMetadata = wantsMetadata(call);
  const markerPrefix = `/${call.address.account.name}/`;
  const endpoint = `${call.exchange.origin}${call.address.basePath}/`;
  const isModern = supports(version, "serviceEndpointInListing");

  const items: string[] = [];
  let nextMarker = "";
  let entries = 0;
  let bytes = 0;
  for (const { name, attributes } of queues.list(query.get("prefix"), firstNameOf(call, markerPrefix))) {
    const isFull = items.length >= Math.min(maxResults, MAX_PAGE_QUEUES);
    if (isFull || entries > MAX_PAGE_METADATA_ENTRIES || bytes > MAX_PAGE_METADATA_BYTES) {
      nextMarker = markerPrefix + name;
      break;
    }
    const metadata = includesMetadata ? attributes.metadata : undefined;
    entries += metadata?.length ?? 0;
    bytes += metadata?.join().length ?? 0;
    const url = isModern ? undefined : endpoint + name;
    items.push(queueXml(name, url, metadata));
  }

  const listing = {
    Prefix: query.get("prefix"),
    Marker: query.get("marker"),
    MaxResults: query.get("maxresults"),
    Queues: "",
    NextMarker: nextMarker,
  };
  const attributes = { [isModern ? "ServiceEndpoint" : "AccountName"]: endpoint };
  const xml = writeXml("EnumerationResults", listing, attributes);
  return { status: 200, xml: xml.replace("<Queues />", () => element("Queues", items.join(""))) };
}

/** A template, since xmlbuilder2 would block other requests for a tenth of a second on a full page. */
function queueXml(name: string, url: string | undefined, metadata: Readonly<Metadata> | undefined): string {
  const pairs = metadata?.map(([key, value]) => element(key, escapeText(value)));
  const parts = [
    element("Name", name),
    url && element("Url", escapeText(url)),
    pairs && element("Metadata", pairs.join("")),
  ];
  return element("Queue", parts.join(""));
}

function wantsMetadata({ query }: AzureCall): boolean {
  const include = query.get("include") ?? "";
  const parts = include.toLowerCase().split(",").filter(Boolean);
  if (parts.some((part) => part !== "metadata"))
    throw invalidParameter("include", include, "Only metadata can be included");
  return parts.length > 0;
}

function firstNameOf({ query }: AzureCall, markerPrefix: string): string | undefined {
  const marker = query.get("marker");
  if (marker === undefined || marker.startsWith(markerPrefix)) return marker?.slice(markerPrefix.length);
  throw new AzureError("OutOfRangeInput", { reason: "The marker is not a NextMarker of this account." });
}
