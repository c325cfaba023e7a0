// The request and the answer of `invoke`, for HTTP and timer functions.
import { UsageError } from "../util/errors";
import { nodeGlobal } from "../util/node";
import type { Binding, TypedData } from "./core";
import { fieldOf, parsed } from "./json";
import { valueOf } from "./output-messages";
import { type TriggerData, withProperties } from "./trigger-data";
import type { HttpInput, InvokeResult, TimerInput } from "./types";

const ORIGIN = "http://localhost:7071";
const HTTP_FIELDS = ["method", "url", "headers", "query", "params", "body"];
const ROUTE_PARAMETER = /\{\*{0,2}(\w+)[^}]*\}/g;
const OPTIONAL_PARAMETER = /^\{\*|\?\}$|=/;
/** What fetch takes for a body, besides text and views of bytes. */
const BODY_TYPES = /^\[object (?:URLSearchParams|FormData|Blob|File|ArrayBuffer|ReadableStream)\]$/;

export async function httpTriggerData(
  name: string,
  trigger: Binding,
  input: HttpInput,
  routePrefix: string,
): Promise<TriggerData> {
  const unknown = Object.keys(input).find((field) => !HTTP_FIELDS.includes(field));
  if (unknown)
    throw new UsageError(`A request has no field "${unknown}". Its fields are ${HTTP_FIELDS.join(", ")}.`);
  const route = `/${routePrefix}/${(trigger.route as string | undefined) ?? name}`.replace(/\/+/g, "/");
  const url = new URL(
    input.url ??
      route.replace(ROUTE_PARAMETER, (_, key: string) => encodeURIComponent(input.params?.[key] ?? "")),
    ORIGIN,
  );
  for (const [key, value] of entriesOf(input.query)) url.searchParams.set(key, value);
  const params = input.params ?? paramsIn(url, route);
  for (const [whole, key] of route.matchAll(ROUTE_PARAMETER))
    if (params[key!] === undefined && !OPTIONAL_PARAMETER.test(whole))
      throw new UsageError(`The route of "${name}" needs a value for "${key}". Give it in "params".`);
  const query = Object.fromEntries(url.searchParams);

  const { bytes, type } = await contentOf(input.body);
  const given = entriesOf(input.headers).map(([key, value]) => [key.toLowerCase(), value] as const);
  const headers = { ...(type && { "content-type": type }), ...Object.fromEntries(given) };
  const method = methodFor(name, trigger, input);
  const content = parsed(bytes.toString());
  return {
    input: {
      http: { method, url: url.href, headers, query, params, ...(bytes.length > 0 && { body: { bytes } }) },
    },
    metadata: [content, query, params, { Query: query, Headers: headers }].reduce(withProperties, {}),
    shown: [`${method} ${url.pathname}`, ...(bytes.length > 0 ? [content] : [])],
  };
}

function entriesOf(given: HttpInput["headers" | "query"] = {}): [string, string][] {
  return Symbol.iterator in given ? [...given] : Object.entries(given);
}

async function contentOf(body: unknown = ""): Promise<{ bytes: Buffer; type?: string | null }> {
  if (typeof body === "string" || ArrayBuffer.isView(body)) return { bytes: Buffer.from(body as string) };
  if (!BODY_TYPES.test(Object.prototype.toString.call(body)))
    return { bytes: Buffer.from(JSON.stringify(body)), type: "application/json" };
  const encoded = new nodeGlobal.Response(body as Blob);
  return { bytes: Buffer.from(await encoded.arrayBuffer()), type: encoded.headers.get("content-type") };
}

function paramsIn({ pathname }: URL, route: string): Record<string, string> {
  const steps = pathname.split("/");
  return Object.fromEntries(
    route.split("/").flatMap((step, index) => {
      const [whole, name] = new RegExp(`^${ROUTE_PARAMETER.source}$`).exec(step) ?? [];
      const value = steps.slice(index, whole?.includes("*") ? undefined : index + 1).join("/");
      return name && value ? [[name, decodeURIComponent(value)]] : [];
    }),
  );
}

function methodFor(name: string, trigger: Binding, { method, body }: HttpInput): string {
  const allowed = (trigger.methods as string[] | undefined)?.map((one) => one.toUpperCase()) ?? [];
  const wanted = method?.toUpperCase() ?? (body === undefined ? "GET" : "POST");
  if (allowed.length === 0 || allowed.includes(wanted)) return wanted;
  if (method === undefined) return allowed[0]!;
  throw new UsageError(
    `The function "${name}" takes ${allowed.join(" and ")}, so the host would not call it for ${wanted}.`,
  );
}

export function timerTriggerData(input: TimerInput): TriggerData {
  const timer = { schedule: { adjustForDST: true }, scheduleStatus: null, isPastDue: false, ...input };
  return { input: { json: JSON.stringify(timer) }, metadata: {}, shown: [] };
}

export function resultOf(response: TypedData | undefined): InvokeResult {
  const { statusCode = 204, headers = {}, cookies = [], body } = response?.http ?? {};
  const bytes = Buffer.from(body ? (valueOf(body) as string) : "");
  const isJson = /[/+]json\b/i.test((fieldOf(headers, "content-type") as string | undefined) ?? "");
  const text = bytes.toString();
  return {
    status: Number(statusCode),
    headers: headers as InvokeResult["headers"],
    cookies: cookies as InvokeResult["cookies"],
    body: text,
    bytes,
    ...(isJson && { jsonBody: parsed(text) }),
  };
}
