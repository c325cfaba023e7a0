// The headers that users may add to a push.
import type { RequestFields } from "./input";
import { MAX_BYTES, MAX_ENTRIES } from "./limits";
import type { Headers } from "./model";

/** Ours, and those that frame a request or steer a connection. */
const FIXED =
  /^(iron-(message-id|reservation-id|subscriber-name|subscriber-message-url)|host|content-length|transfer-encoding|connection|upgrade|expect|trailer)$/i;
const ONLY_FOR_SUBSCRIBERS = /^(content-type|user-agent)$/i;
const NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const WEBHOOK_PREFIX = /^x-subscribers-/i;

type HeadersField = "headers" | "push_headers";

export function readHeaders(input: RequestFields, kind: HeadersField): Headers | undefined {
  const entries = Object.entries(input.object(kind)?.fields ?? {});
  if (entries.length > MAX_ENTRIES[kind]) input.refuse(kind, `may have at most ${MAX_ENTRIES[kind]} entries`);
  for (const [name, value] of entries) {
    const problem = problemWith(name, value, kind);
    if (problem) input.refuse(kind, problem);
  }
  return entries.length > 0 ? (Object.fromEntries(entries) as Headers) : undefined;
}

/** Bad ones are dropped. `raw` has names and values alternating. */
export function webhookHeaders(raw: string[]): Headers | undefined {
  const entries: [string, string][] = [];
  for (let index = 0; index < raw.length && entries.length < MAX_ENTRIES.push_headers; index += 2) {
    const name = raw[index]!.replace(WEBHOOK_PREFIX, "");
    const value = Buffer.from(raw[index + 1]!, "latin1").toString();
    if (name !== raw[index] && !problemWith(name, value, "push_headers")) entries.push([name, value]);
  }
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function problemWith(name: string, value: unknown, kind: HeadersField): string | undefined {
  if (!NAME.test(name) || name.length > MAX_BYTES.headerName)
    return `must have HTTP header names of 1 to ${MAX_BYTES.headerName} bytes`;
  if (FIXED.test(name) || (kind === "push_headers" && ONLY_FOR_SUBSCRIBERS.test(name)))
    return `may not set ${name}`;
  if (
    typeof value !== "string" ||
    !/^\P{Cc}+$/u.test(value) ||
    Buffer.byteLength(value) > MAX_BYTES.headerValue
  )
    return `must give ${name} a string of 1 to ${MAX_BYTES.headerValue} bytes, without control characters`;
  return undefined;
}
