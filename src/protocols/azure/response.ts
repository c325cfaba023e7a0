import { httpDate } from "../../net/dates";
import { bodyOf, type Reply } from "../../net/reply";
import { realNow } from "../../util/real-time";
import { writeXml } from "../../util/xml/write";
import type { AzureError } from "./errors";
import type { AzureRequest } from "./request";
import { supports } from "./versions";

/** What an operation answers, without the parts that every answer has. */
export interface AzureResult {
  status: number;
  headers?: string[];
  /** The root element. */
  xml?: string;
  /** How many messages it returns. */
  messages?: number;
}

/** The parts of a request that the reply depends on. */
export type RequestSummary = Pick<AzureRequest, "id" | "method" | "version" | "statedVersion" | "header">;

/** As bytes, because joining the BOM to a text would widen all of it to two bytes a character. */
const PROLOG = Buffer.from('\ufeff<?xml version="1.0" encoding="utf-8"?>').toString("latin1");
const ECHOABLE_ID = /^[\x20-\x7e]{1,1024}$/;

export function successReply(request: RequestSummary, { status, headers: own, xml }: AzureResult): Reply {
  const headers = commonHeaders(request, request.version);
  const isRead = request.method === "GET" || request.method === "HEAD";
  if (isRead && supports(request.version!, "cacheControl")) headers.push("Cache-Control", "no-cache");
  if (own) headers.push(...own);
  if (xml !== undefined) {
    headers.push("Content-Type", "application/xml");
    return { status, headers, body: toDocument(xml) };
  }
  if (status !== 204) headers.push("Content-Length", "0");
  return { status, headers };
}

export function errorReply(request: RequestSummary, error: AzureError): Reply {
  const { details = {}, headers: own = [], beforeVersion } = error.options;
  const time = new Date(realNow()).toISOString().replace("Z", "0000Z");
  const Message = `${error.message}\nRequestId:${request.id}\nTime:${time}`;
  const body = toDocument(writeXml("Error", { Code: error.code, Message, ...details }));
  const headers = [...commonHeaders(request, beforeVersion ? undefined : request.version), ...own];
  if (request.version && supports(request.version, "errorCodeHeader"))
    headers.push("x-ms-error-code", error.code);
  const head = { status: error.status, statusText: error.message.split("\n")[0], headers };
  if (request.method === "HEAD") return head;
  headers.push("Content-Type", "application/xml", "Content-Length", String(body.length));
  return { ...head, body };
}

function commonHeaders(request: RequestSummary, version: string | undefined): string[] {
  const headers = ["Server", "Windows-Azure-Queue/1.0 Microsoft-HTTPAPI/2.0", "x-ms-request-id", request.id];
  const clientId = request.header("x-ms-client-request-id");
  if (version && clientId && supports(version, "clientRequestIdEcho") && ECHOABLE_ID.test(clientId)) {
    headers.push("x-ms-client-request-id", clientId);
  }
  if (version && request.statedVersion) headers.push("x-ms-version", version);
  headers.push("Date", httpDate(realNow()));
  return headers;
}

function toDocument(xml: string): Buffer | string {
  const root = bodyOf(xml);
  return typeof root === "string" ? PROLOG + root : Buffer.concat([Buffer.from(PROLOG, "latin1"), root]);
}
