// The blob and table services that another program serves. They only go into connection strings.
import { UsageError } from "../../util/errors";
import type { BlobAndTableEndpoints } from "./schemas";

/** A semicolon would start another setting of the connection string, and a query may be a signature. */
const ENDPOINT = /^https?:\/\/(?:(?![;?#@\\])[!-~])+$/;

/** The error does not repeat the URL, which may hold a secret. */
export function checkEndpoints({ blobEndpoint, tableEndpoint }: BlobAndTableEndpoints): void {
  for (const [service, url, port] of [
    ["blob", blobEndpoint, 10000],
    ["table", tableEndpoint, 10002],
  ] as const) {
    if (url === undefined || (ENDPOINT.test(url) && URL.canParse(url))) continue;
    throw new UsageError(
      `The ${service} endpoint must be a URL such as http://127.0.0.1:${port}, with no query, password or semicolon.`,
    );
  }
}

/** `names` are the server's own accounts. */
export function endpointsOf(
  account: string,
  { blobEndpoint, tableEndpoint }: BlobAndTableEndpoints,
  names: string[],
): BlobAndTableEndpoints {
  return {
    ...(blobEndpoint && { blobEndpoint: endpointFor(account, blobEndpoint, names) }),
    ...(tableEndpoint && { tableEndpoint: endpointFor(account, tableEndpoint, names) }),
  };
}

/** One URL serves for all accounts: each one's name goes where the URL has an account's, or is its path. */
function endpointFor(account: string, given: string, names: string[]): string {
  const url = new URL(given);
  const steps = url.pathname.split("/").filter(Boolean);
  const [label = "", ...domain] = url.hostname.split(".");
  if (names.includes(steps.at(-1) ?? "")) steps.splice(-1, 1, account);
  else if (domain.length > 0 && names.includes(label)) url.hostname = [account, ...domain].join(".");
  else if (steps.length === 0) steps.push(account);
  return [url.origin, ...steps].join("/");
}
