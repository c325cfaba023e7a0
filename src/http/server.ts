import http from "node:http";
import { type AddressInfo, isIPv6, type Socket } from "node:net";
import type { SecureContextOptions } from "node:tls";
import express, { type Express, type Request, type Response } from "express";
import { codeOf, messageOf, UsageError } from "../support/errors";
import { clearInterval, clearTimeout, setInterval, setTimeout } from "../support/real-time";
import {
  KEEP_ALIVE_MS,
  MAX_CONNECTIONS,
  MAX_HEADER_BYTES,
  SHUTDOWN_GRACE_MS,
  STALL_TIMEOUT_MS,
} from "./limits";
import { type Reply, send, toWire } from "./reply";

export interface ListenOptions {
  host: string;
  port: number;
  /** The flag that changes the port, for the error when it is taken. */
  portFlag: string;
  tls?: SecureContextOptions;
}

export interface Front {
  /** The answer to bytes that are not an acceptable HTTP request. */
  refuseMalformed(reason: string): Reply;
}

export interface Listener {
  /** Scheme, host and port, as a client on this machine reaches them. */
  origin: string;
  port: number;
  /** Resolves when the requests in flight have been answered. */
  close(): Promise<void>;
}

const IDLE_SWEEP_MS = 10;

export function createApp(): Express {
  return express().disable("x-powered-by").disable("etag");
}

export async function listen(app: Express, front: Front, options: ListenOptions): Promise<Listener> {
  const { host, port, tls } = options;
  const serverOptions: http.ServerOptions = {
    ...messageClassesOf(app),
    requireHostHeader: false,
    maxHeaderSize: MAX_HEADER_BYTES,
    headersTimeout: STALL_TIMEOUT_MS,
    requestTimeout: STALL_TIMEOUT_MS,
    keepAliveTimeout: KEEP_ALIVE_MS,
    connectionsCheckingInterval: STALL_TIMEOUT_MS / 6,
  };
  const refuse = (response: http.ServerResponse, reason: string): void =>
    send(response, front.refuseMalformed(reason));
  // Express passes a request on only if it cannot parse its URL.
  const handle: http.RequestListener = (request, response) =>
    void app(request as Request, response as Response, () => refuse(response, "The URL is malformed."));
  const server = tls
    ? (await import("node:https")).createServer(
        { ...serverOptions, ...tls, handshakeTimeout: STALL_TIMEOUT_MS },
        handle,
      )
    : http.createServer(serverOptions, handle);
  server.on("checkExpectation", (_, response: http.ServerResponse) =>
    refuse(response, "The Expect header is not supported."),
  );
  server.timeout = STALL_TIMEOUT_MS;
  server.maxConnections = MAX_CONNECTIONS;
  // Past the default count Node drops headers without a word. Their total size is limit enough.
  server.maxHeadersCount = 0;

  const sockets = new Set<Socket>();
  server.on("connection", (socket: Socket) => {
    sockets.add(socket.once("close", () => sockets.delete(socket)));
  });
  server.on("clientError", (error, socket) => {
    const reason = describeMalformed(error);
    if (!reason || !socket.writable) socket.destroy();
    else socket.end(toWire(front.refuseMalformed(reason)), () => socket.destroy());
  });

  await new Promise<void>((resolve, reject) => {
    server.once("error", (error) => reject(explainListenError(error, options)));
    server.listen({ host, port, backlog: 4096 }, resolve);
  });
  const { port: bound } = server.address() as AddressInfo;
  const origin = `${tls ? "https" : "http"}://${reachableHost(host)}:${bound}`;
  return { origin, port: bound, close: () => shutDown(server, sockets) };
}

/**
 * Express gives every request and response its own prototype, which doubles the cost of a request.
 * It is free for objects that are born with that prototype.
 */
function messageClassesOf(app: Express): Pick<http.ServerOptions, "IncomingMessage" | "ServerResponse"> {
  class AppRequest extends http.IncomingMessage {}
  class AppResponse extends http.ServerResponse {}
  Object.assign(app, {
    request: Object.setPrototypeOf(AppRequest.prototype, app.request) as object,
    response: Object.setPrototypeOf(AppResponse.prototype, app.response) as object,
  });
  return { IncomingMessage: AppRequest, ServerResponse: AppResponse as typeof http.ServerResponse };
}

function shutDown(server: http.Server, sockets: Set<Socket>): Promise<void> {
  // Node counts a connection that has sent nothing yet as busy, and closes idle ones only once.
  const closeIdle = (): void => {
    server.closeIdleConnections();
    for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy();
  };
  const sweep = setInterval(closeIdle, IDLE_SWEEP_MS);
  const deadline = setTimeout(() => sockets.forEach((socket) => socket.destroy()), SHUTDOWN_GRACE_MS);
  server.prependListener("request", (_, response: http.ServerResponse) => (response.shouldKeepAlive = false));
  return new Promise((resolve) => {
    server.close(() => {
      clearInterval(sweep);
      clearTimeout(deadline);
      resolve();
    });
  });
}

function describeMalformed(error: Error): string | undefined {
  const code = codeOf(error) ?? "";
  if (code === "HPE_HEADER_OVERFLOW") return `The URL and headers are larger than ${MAX_HEADER_BYTES} bytes.`;
  if (code === "ERR_HTTP_REQUEST_TIMEOUT") return `The request did not arrive within ${STALL_TIMEOUT_MS} ms.`;
  return code.startsWith("HPE_") ? `The request is not valid HTTP (${error.message}).` : undefined;
}

function explainListenError(error: Error, { host, port, portFlag }: ListenOptions): UsageError {
  const advice: Record<string, string> = {
    EADDRINUSE: `Port ${port} on ${host} is in use. Stop what is using it, or choose another with ${portFlag}.`,
    EACCES: `This user may not listen on port ${port}. Choose another with ${portFlag}.`,
  };
  const fallback = `Cannot listen on ${host}: ${messageOf(error)}. Choose another address with --host.`;
  return new UsageError(advice[codeOf(error) ?? ""] ?? fallback, { cause: error });
}

function reachableHost(host: string): string {
  if (host === "0.0.0.0" || host === "::") return "127.0.0.1";
  return isIPv6(host) ? `[${host}]` : host;
}
