import type { Account } from "./accounts";
import { type AzureError, explained } from "./errors";
import type { AzureRequest } from "./request";

export type Resource = "service" | "queue" | "messages" | "message";

/** What a URL points at. */
export interface Address {
  account: Account;
  isSecondary: boolean;
  /** The account's part of the path: empty when the host names the account. */
  basePath: string;
  /** The path after that, decoded, without a trailing slash. */
  segments: string[];
}

const SECONDARY = "-secondary";

export function addressOf(request: AzureRequest, accounts: ReadonlyMap<string, Account>): Address {
  const segments = request.path.split("/").slice(1).map(decodeSegment);
  if (segments.at(-1) === "") segments.pop();

  const [label = "", separator] = /^([^.:]*)(.?)/.exec(request.header("host") ?? "")!.slice(1);
  const inHost = accountNamed(label.toLowerCase(), accounts);
  const inPath = accountNamed(segments[0] ?? "", accounts);
  // A container that is simply named after its account is still addressed path style.
  const isNamesake = separator !== "." && inHost?.account === inPath?.account;
  if (inHost && !isNamesake) return { ...inHost, basePath: "", segments };
  if (inPath) return { ...inPath, basePath: `/${segments.shift()}`, segments };
  throw explained(
    "InvalidUri",
    "The URL names no account that this server has. Put the account first in the path, as in " +
      "http://127.0.0.1:10001/devstoreaccount1/myqueue, or first in the host name, as in " +
      "http://devstoreaccount1.queue.localhost:10001/myqueue. Some SDKs drop the account from the path unless " +
      "the host is an IP address or localhost, or the port is 10001.",
  );
}

export function resourceOf({ segments }: Address): Resource {
  const resource = (["service", "queue", "messages", "message"] as const)[segments.length];
  const isMessagePath = segments.length < 2 || segments[1]!.toLowerCase() === "messages";
  if (!resource || !isMessagePath || segments.includes("")) throw noSuchResource();
  return resource;
}

function noSuchResource(): AzureError {
  return explained(
    "InvalidUri",
    "After the account come at most QUEUE, QUEUE/messages or QUEUE/messages/ID.",
  );
}

function accountNamed(
  name: string,
  accounts: ReadonlyMap<string, Account>,
): Pick<Address, "account" | "isSecondary"> | undefined {
  const isSecondary = name.endsWith(SECONDARY);
  const account = accounts.get(isSecondary ? name.slice(0, -SECONDARY.length) : name);
  return account && { account, isSecondary };
}

function decodeSegment(segment: string): string {
  try {
    return segment.includes("%") ? decodeURIComponent(segment) : segment;
  } catch {
    throw explained("InvalidUri", "The path has a malformed percent escape.");
  }
}
