import { UsageError } from "../util/errors";

const SANDBOX_ID = /^sandbox[0-9a-f]{16}$/;
const URL_PARTS = /^https?:\/\/[^/?#\\]+(?:\/_api\/sandboxes\/(\w+)|\/_api|\/([a-z0-9]+))?\/?(?:#.*)?$/;

export interface Address {
  origin: string;
  sandboxId?: string;
  /** An account that the server must turn out to have. */
  account?: string;
}

/** Strict, because a sandbox's address that is taken for the server's would have the server reset. */
export function parseAddress(url: string): Address {
  const parts = URL_PARTS.exec(url);
  if (!parts || !URL.canParse(url)) throw addressNotUnderstood();
  const { origin, hostname } = new URL(url);
  const [, sandboxId, account] = parts;
  const [label] = hostname.split(".");
  const named = sandboxId ?? [account, label].find((name) => SANDBOX_ID.test(name ?? ""));
  return named === undefined ? { origin, account } : { origin, sandboxId: named };
}

/** It does not repeat the URL, which may hold a signature. */
export function addressNotUnderstood(): UsageError {
  return new UsageError(
    "The URL must look like http://127.0.0.1:10001, followed by nothing, one of the server's accounts, " +
      "a sandbox's id, or /_api/sandboxes/ID.",
  );
}
