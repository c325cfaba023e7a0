// Which server a command talks to.
import type { QueueLocation } from "../kit/queues/schemas";

export interface ClientFlags extends QueueLocation {
  url?: string;
  token?: string;
  json?: boolean;
  /** Talks to the server itself, even if the URL is a sandbox's. */
  leavesSandbox?: boolean;
}

/** The server that a subcommand talks to, given what was typed after --url. */
export function serverUrl(typed: string | undefined): string {
  const { QUEUESTONE_URL: url, QUEUESTONE_PORT: port } = process.env;
  return typed ?? (url || `http://127.0.0.1:${port?.replace(/^tcp:.*/, "") || 10001}`);
}

export function sandboxUrl(origin: string, id: string): string {
  return `${origin}/_api/sandboxes/${id}`;
}
