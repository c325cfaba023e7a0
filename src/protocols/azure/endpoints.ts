// The blob and table services that another program serves. They only go into connection strings.
import { UsageError } from "../../support/errors";
import type { Service } from "../protocol";
import type { AzureInfo, Endpoints } from "./shapes";

/** A semicolon would start another setting of the connection string, and a query may be a signature. */
const ENDPOINT = /^https?:\/\/(?:(?![;?#@\\])[!-~])+$/;

/** The error does not repeat the URL, which may hold a secret. */
export function checkEndpoints({ blobEndpoint, tableEndpoint }: Endpoints): void {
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

/** Adds each account's endpoints to what the service tells of it. `names` are the server's own accounts. */
export function withEndpoints(
  service: Service<AzureInfo>,
  { blobEndpoint, tableEndpoint }: Endpoints,
  names: string[],
): Service<AzureInfo> {
  const complete = ({ accounts }: AzureInfo): AzureInfo => ({
    accounts: accounts.map((account) => ({
      ...account,
      ...(blobEndpoint && { blobEndpoint: endpointFor(account.name, blobEndpoint, names) }),
      ...(tableEndpoint && { tableEndpoint: endpointFor(account.name, tableEndpoint, names) }),
    })),
  });
  return {
    front: service.front,
    attach(realm) {
      const attachment = service.attach(realm);
      return { ...attachment, info: (withSecrets) => complete(attachment.info(withSecrets)) };
    },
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
