// The request and the answer of `invoke`, for HTTP and timer functions.
import { UsageError } from "../util/errors";
import type { Binding, TypedData } from "./core";
import { valueOf } from "./output-messages";
import { fieldOf } from "./project";
import { parsed, type TriggerData, withProperties } from "./trigger-data";
import type { HttpInput, InvokeResult, TimerInput } from "./types";

const ORIGIN = "http://localhost:7071";
const HTTP_FIELDS = ["method", "url", "headers", "query", "params", "body"];
const ROUTE_PARAMETER = /\{\*{0,2}(\w+)[^}]*\}/g;

export function httpTriggerData(
  name: string,
  trigger: Binding,
  input: HttpInput,
  routePrefix: string,
): TriggerData {
  const unknown = Object.keys(input).find((field) => !HTTP_FIELDS.includes(field));
  if (unknown)
    throw new UsageError(`A request has no field "${unknown}". Its fields are ${HTTP_FIELDS.join(", ")}.`);
  const route = `/${routePrefix}/${(trigger.route as string | undefined) ?? name}`.replace(/\/+/g, "/");
  const url = new URL(
    input.url ??
      route.replace(ROUTE_PARAMETER, (_, key: string) => encodeURIComponent(input.params?.[key] ?? "")),
    ORIGIN,
  );
  for (const [key, value] of Object.entries(input.query ?? {})) url.searchParams.set(key, value);
  const params = input.params ?? paramsIn(url, route);
  const query = Object.fromEntries(url.searchParams);

  const { body } = input;
  const isJson = body !== undefined && typeof body !== "string" && !ArrayBuffer.isView(body);
  const bytes = Buffer.from(isJson ? JSON.stringify(body) : ((body as string | undefined) ?? ""));
  const given = Object.entries(input.headers ?? {}).map(
    ([key, value]) => [key.toLowerCase(), value] as const,
  );
  const headers = { ...(isJson && { "content-type": "application/json" }), ...Object.fromEntries(given) };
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
