import { isFromOtherSite } from "../../net/hosts";
import { KIB } from "../../util/units";
import { AzureError, invalidXml, invalidXmlValue, missingHeader } from "./errors";
import type { CorsRule } from "./model";
import type { AzureRequest } from "./request";
import type { AzureResult } from "./response";

const METHODS = ["DELETE", "GET", "HEAD", "MERGE", "OPTIONS", "PATCH", "POST", "PUT"];
const MAX_RULES = 5;
const MAX_TOTAL_BYTES = 2 * KIB;
const MAX_ITEMS = 64;
const MAX_PREFIXES = 2;
const MAX_ITEM_LENGTH = 256;

export function checkCorsRules(rules: CorsRule[]): CorsRule[] {
  if (rules.length > MAX_RULES) throw invalidXml(`There may be at most ${MAX_RULES} CORS rules`);
  for (const { methods, origins, allowedHeaders, exposedHeaders } of rules) {
    const areMethods =
      methods.length > 0 && methods.every((method) => METHODS.includes(method.toUpperCase()));
    if (!areMethods)
      throw invalidXmlValue("AllowedMethods", methods.join(), `must be from ${METHODS.join(", ")}.`);
    if (origins.length === 0) throw invalidXmlValue("AllowedOrigins", "", "must not be empty.");
    checkList("AllowedOrigins", origins, []);
    checkList("AllowedHeaders", allowedHeaders, allowedHeaders.filter(isPrefix));
    checkList("ExposedHeaders", exposedHeaders, exposedHeaders.filter(isPrefix));
  }
  const bytes = rules.flatMap((rule) => Object.values(rule).flat() as unknown[]).join("").length;
  if (bytes > MAX_TOTAL_BYTES)
    throw invalidXml(`CORS rules may take at most ${MAX_TOTAL_BYTES} bytes in all`);
  return rules;
}

export function preflight(request: AzureRequest, rules: readonly CorsRule[]): AzureResult {
  const origin = request.header("origin");
  const method = request.header("access-control-request-method");
  if (!origin) throw missingHeader("Origin");
  if (!method) throw missingHeader("Access-Control-Request-Method");
  const names = splitList(request.header("access-control-request-headers") ?? "");

  // The first rule that fits the origin and method decides, even if a later one would allow the headers.
  const rule = ruleFor(rules, origin, method);
  if (!rule || !names.every((name) => matchesHeader(rule.allowedHeaders, name))) {
    throw new AzureError("CorsPreflightFailure", {
      details: { MessageDetails: "No CORS rules matches this request" },
    });
  }
  const headers = Object.entries({
    "Access-Control-Allow-Origin": origin,
    "Access-Control-Allow-Methods": method,
    ...(names.length > 0 && { "Access-Control-Allow-Headers": names.join() }),
    "Access-Control-Max-Age": String(rule.maxAgeSeconds),
    "Access-Control-Allow-Credentials": "true",
  });
  return { status: 200, headers: headers.flat() };
}

/** The headers to add to an ordinary answer, error or not, that has `replyHeaders`. */
export function corsHeaders(
  request: AzureRequest,
  rules: readonly CorsRule[],
  replyHeaders: string[],
): string[] {
  if (request.method === "OPTIONS") return [];
  const origin = request.header("origin");
  const isCacheable = request.method === "GET" || request.method === "HEAD";
  const rule = origin || isCacheable ? ruleFor(rules, origin ?? "", request.method) : undefined;
  const isForEveryone = rule?.origins.includes("*");

  const headers = isCacheable && !isForEveryone ? ["Vary", "Origin"] : [];
  if (!rule) return headers;
  const exposed = replyHeaders.filter(
    (name, index) => index % 2 === 0 && matchesHeader(rule.exposedHeaders, name),
  );
  if (exposed.length > 0) headers.push("Access-Control-Expose-Headers", exposed.join());
  if (isForEveryone) return [...headers, "Access-Control-Allow-Origin", "*"];
  return [...headers, "Access-Control-Allow-Origin", origin!, "Access-Control-Allow-Credentials", "true"];
}

/** Whether a page of another site sent it with no rule's consent. An Authorization header has passed a preflight. */
export function isFromDisallowedPage(request: AzureRequest, rules: readonly CorsRule[]): boolean {
  if (request.header("authorization") || !isFromOtherSite(request.incoming.headers)) return false;
  return !ruleFor(rules, request.header("origin") ?? "", request.method);
}

export function splitList(text: string): string[] {
  return text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
}

function ruleFor(rules: readonly CorsRule[], origin: string, method: string): CorsRule | undefined {
  return rules.find(
    (rule) =>
      rule.origins.some((pattern) => matchesOrigin(pattern, origin)) &&
      rule.methods.some((allowed) => allowed.toUpperCase() === method),
  );
}

/** A star stands for any origin, or for any subdomain as in https://*.example.com. */
function matchesOrigin(pattern: string, origin: string): boolean {
  const [before = "", after] = pattern.split("*");
  return after === undefined ? pattern === origin : origin.startsWith(before) && origin.endsWith(after);
}

function matchesHeader(patterns: string[], name: string): boolean {
  const lowerName = name.toLowerCase();
  return patterns.some((pattern) =>
    isPrefix(pattern)
      ? lowerName.startsWith(pattern.slice(0, -1).toLowerCase())
      : lowerName === pattern.toLowerCase(),
  );
}

function isPrefix(pattern: string): boolean {
  return pattern.endsWith("*");
}

function checkList(name: string, items: string[], prefixes: string[]): void {
  const refuse = (reason: string): never => {
    throw invalidXmlValue(name, items.join(), reason);
  };
  if (items.length - prefixes.length > MAX_ITEMS) refuse(`may have at most ${MAX_ITEMS} items.`);
  if (prefixes.length > MAX_PREFIXES) refuse(`may have at most ${MAX_PREFIXES} prefixes.`);
  if (items.some((item) => item.length > MAX_ITEM_LENGTH))
    refuse(`has an item over ${MAX_ITEM_LENGTH} characters.`);
}
