// A client for requests that no SDK would send. It signs by Azure's documentation, not by the server's code.
import { createHmac } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { afterThisTest } from "./emulator";

export const DEV_KEY =
  "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw==";
export const OTHER_KEY = Buffer.from("a key of its own").toString("base64");

export interface RawOptions {
  body?: string | Buffer;
  /** An undefined value removes a default header. */
  headers?: Record<string, string | undefined>;
  version?: string;
  account?: string;
  key?: string;
  scheme?: "SharedKey" | "SharedKeyLite" | "none";
}

export const hmac = (key: string, text: string) =>
  createHmac("sha256", Buffer.from(key, "base64")).update(text).digest("base64");

export const messageXml = (text: string) => `<QueueMessage><MessageText>${text}</MessageText></QueueMessage>`;

export function signedHeaders(method: string, target: string, options: RawOptions = {}) {
  const {
    version = "2025-01-05",
    account = "devstoreaccount1",
    key = DEV_KEY,
    scheme = "SharedKey",
  } = options;
  const length = Buffer.byteLength(options.body ?? "");
  const all = {
    "x-ms-version": version,
    "x-ms-date": new Date().toUTCString(),
    "content-length": String(length),
    ...options.headers,
  };
  const headers = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
  if (scheme === "none") return headers;

  const [path] = target.split("?");
  const query = new URLSearchParams(target.slice(path.length + 1));
  const canonical = Object.entries(headers)
    .map(([name, value]) => [name.toLowerCase(), value])
    .filter(([name]) => name.startsWith("x-ms-"))
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map((header) => header.join(":"));
  const [type, date] = [headers["content-type"] ?? "", headers.date ?? ""];
  const signedLength = length === 0 && version >= "2015-02-21" ? "" : (headers["content-length"] ?? "");
  const parameters = [...new Set(query.keys())].map((name) => [
    name.toLowerCase(),
    query.getAll(name).sort().join(),
  ]);
  const lines =
    scheme === "SharedKeyLite"
      ? [
          method,
          "",
          type,
          date,
          ...canonical,
          `/${account}${path}${query.has("comp") ? `?comp=${query.get("comp")}` : ""}`,
        ]
      : [
          method,
          "",
          "",
          signedLength,
          "",
          type,
          date,
          "",
          "",
          "",
          "",
          "",
          ...canonical,
          `/${account}${path}`,
        ].concat(parameters.sort(([a], [b]) => (a < b ? -1 : 1)).map((parameter) => parameter.join(":")));
  return { authorization: `${scheme} ${account}:${hmac(key, lines.join("\n"))}`, ...headers };
}

/** `path` follows `url`, which is an origin with or without an account. */
export async function raw(url: string, method: string, path: string, options: RawOptions = {}) {
  const { origin, pathname } = new URL(url);
  const target = pathname.replace(/\/$/, "") + path;
  const headers = signedHeaders(method, target, options);
  const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
    const request = http.request(origin, { method, path: target, headers }, resolve);
    // A refusal can come while the body is still being sent.
    request.on("socket", (socket) => socket.listenerCount("error") < 3 && socket.on("error", () => {}));
    request.on("error", reject).end(Buffer.from(options.body ?? ""));
  });
  const body = Buffer.concat(await response.toArray()).toString();
  const element = (name: string) => new RegExp(`<${name}>([^<]*)</${name}>`).exec(body)?.[1];
  const outcome = [response.statusCode, element("Code")].join(" ").trim();
  const { statusCode: status, statusMessage: statusText, rawHeaders } = response;
  return { status, statusText, headers: response.headers, rawHeaders, body, element, outcome };
}

export function requestHead(url: string, method: string, path: string, options: RawOptions = {}) {
  const target = new URL(url).pathname + path;
  const headers = Object.entries({ host: "127.0.0.1", ...signedHeaders(method, target, options) });
  return `${method} ${target} HTTP/1.1\r\n${headers.map((header) => `${header.join(": ")}\r\n`).join("")}\r\n`;
}

export async function openSocket(url: string) {
  const socket = net.connect(Number(new URL(url).port), "127.0.0.1").setNoDelay();
  afterThisTest(() => socket.destroy());
  socket.on("error", () => {});
  await once(socket, "connect");
  const nextData = () =>
    new Promise<string>((resolve) => socket.once("data", (data) => resolve(String(data))));
  return { socket, nextData };
}
