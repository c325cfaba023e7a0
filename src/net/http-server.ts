import http from "node:http";
import type { SecureContextOptions } from "node:tls";
import express, { type Express, type Request, type Response } from "express";
import { codeOf } from "../util/errors";
import { KEEP_ALIVE_MS, MAX_HEADER_BYTES, STALL_TIMEOUT_MS } from "./limits";
import { listen, type Listener, type ListenOptions } from "./listen";
import { type Reply, send, serializeReply } from "./reply";

export interface HttpHandler {
  /** The answer to bytes that are not an acceptable HTTP request. */
  refuseMalformed(reason: string): Reply;
}

/** A protocol that shares its port with the control API and the dashboard. */
export interface MainPortHandler extends HttpHandler {
  addRoutes(app: Express): void;
  /** Whether a request for / or /health is meant for this protocol. */
  claims(request: http.IncomingMessage): boolean;
}

export interface HttpListener extends Listener {
  origin: string;
}

// Express gives every request and response its app's prototype, which doubles the cost of a request. It is free for
// objects that are created with that prototype. All apps share one pair, or each new server would undo what V8 has
// learned about them, and the explorer starts one for every run.
const plainApp = (): Express => express().disable("x-powered-by").disable("etag");
const template = plainApp();
class AppRequest extends http.IncomingMessage {}
class AppResponse extends http.ServerResponse {}
const PROTOTYPES = {
  request: Object.setPrototypeOf(AppRequest.prototype, template.request) as object,
  response: Object.setPrototypeOf(AppResponse.prototype, template.response) as object,
};

export function createApp(): Express {
  return Object.assign(plainApp(), PROTOTYPES);
}

export async function listenHttp(
  app: Express,
  handler: HttpHandler,
  options: ListenOptions & { tls: SecureContextOptions | undefined },
): Promise<HttpListener> {
  const { tls } = options;
  const serverOptions: http.ServerOptions = {
    IncomingMessage: AppRequest,
    ServerResponse: AppResponse as typeof http.ServerResponse,
    requireHostHeader: false,
    maxHeaderSize: MAX_HEADER_BYTES,
    headersTimeout: STALL_TIMEOUT_MS,
    requestTimeout: STALL_TIMEOUT_MS,
    keepAliveTimeout: KEEP_ALIVE_MS,
    connectionsCheckingInterval: STALL_TIMEOUT_MS / 6,
  };
  const refuse = (response: http.ServerResponse, reason: string): void =>
    send(response, handler.refuseMalformed(reason));
  // Express passes a request on only if it cannot parse its URL.
  const handle: http.RequestListener = (request, response) => {
    response.on("timeout", cutIfClientStalls);
    void app(request as Request, response as Response, () => refuse(response, "The URL is malformed."));
  };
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
  // Past the default count Node drops headers without a word. Their total size is limit enough.
  server.maxHeadersCount = 0;

  server.on("clientError", (error, socket) => {
    const reason = describeMalformed(error);
    if (!reason || !socket.writable) socket.destroy();
    else socket.end(serializeReply(handler.refuseMalformed(reason)), () => socket.destroy());
  });

  const listener = await listen(server, options, (sockets) => {
    // Node counts a connection that has sent nothing yet as busy, and closes idle ones only once.
    server.closeIdleConnections();
    for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy();
  });
  const close = (): Promise<void> => {
    server.prependListener(
      "request",
      (_, response: http.ServerResponse) => (response.shouldKeepAlive = false),
    );
    return listener.close();
  };
  return { ...listener, origin: `${tls ? "https" : "http"}://${listener.authority}`, close };
}

function describeMalformed(error: Error): string | undefined {
  const code = codeOf(error) ?? "";
  if (code === "HPE_HEADER_OVERFLOW") return `The URL and headers are larger than ${MAX_HEADER_BYTES} bytes.`;
  if (code === "ERR_HTTP_REQUEST_TIMEOUT") return `The request did not arrive within ${STALL_TIMEOUT_MS} ms.`;
  return code.startsWith("HPE_") ? `The request is not valid HTTP (${error.message}).` : undefined;
}

/** Between a whole request and its reply the client is waiting for us, so it is not cut. Writing starts the timer again. */
function cutIfClientStalls(this: http.ServerResponse): void {
  if (!this.req.complete || this.headersSent) this.socket?.destroy();
}
