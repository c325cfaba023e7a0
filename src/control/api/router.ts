import express, { type NextFunction, type Request, type Response, type Router } from "express";
import { Hold, NoRoomError, processBudget } from "../../engine/budget";
import { StoreFailedError } from "../../engine/engine";
import { BodyTooLargeError, ClientGoneError } from "../../http/body";
import { originOf } from "../../http/exchange";
import { holdForRequest, releaseWhenSent } from "../../http/in-flight";
import { STALL_TIMEOUT_MS } from "../../http/limits";
import { messageOf } from "../../support/errors";
import { type LogSink, printable } from "../../support/log";
import { MIB } from "../../support/units";
import { ControlError } from "../errors";
import { watch } from "../events";
import { checkShape } from "../input";
import type { ControlledServer, Scope } from "../operations/scope";
import { OPERATIONS, perform } from "../operations/table";
import { MAX_WAIT_MS } from "../operations/wait";
import { type OperationName, ROUTES } from "../routes";
import { streamExport } from "./export-stream";
import { checkSite, checkToken, type GuardOptions } from "./guard";
import { EVENTS_INPUT, openApi } from "./openapi";
import { inputOf } from "./request-input";

export interface ApiOptions extends GuardOptions {
  log: LogSink | undefined;
}

/** A watcher that falls this far behind is cut off. */
const MAX_UNREAD_EVENT_BYTES = 16 * MIB;
const EVENT_OVERHEAD_BYTES = 500;

/** Everything under /_api. */
export function controlApi(server: ControlledServer, options: ApiOptions): Router {
  // Strict, so that a DELETE with an empty id is not taken for the DELETE of the whole collection.
  const api = express.Router({ strict: true });
  api.use((request, response, next) => {
    response.set({ "Cache-Control": "no-store", "X-Content-Type-Options": "nosniff" });
    checkSite(request, options);
    checkToken(request, options);
    next();
  });
  api.get("/openapi.json", (_, response) => response.json(openApi()));
  const operations = operationRoutes(server);
  api.use(operations).use("/sandboxes/:sandbox", operations);
  api.use((request) => {
    throw new ControlError(
      "NotFound",
      `There is no ${request.method} ${request.path}. /_api/openapi.json lists what there is.`,
    );
  });
  api.use((error: unknown, _: Request, response: Response, next: NextFunction) => {
    if (response.headersSent) return next(error);
    const { status, code, message } = toControlError(error);
    if (code === "InternalError") options.log?.("warning", printable((error as Error).stack ?? message));
    if (code === "Unauthorized") response.set("WWW-Authenticate", "Bearer");
    response.status(status).json({ error: { code, message } });
  });
  return api;
}

function operationRoutes(server: ControlledServer): Router {
  const router = express.Router({ mergeParams: true, strict: true });
  for (const name of Object.keys(ROUTES) as OperationName[]) {
    const [method, path] = ROUTES[name];
    router[method.toLowerCase() as Lowercase<typeof method>](
      path,
      async (request: Request, response: Response) => {
        const hold = holdForRequest();
        try {
          const input = await inputOf(request, hold, OPERATIONS[name].input);
          request.socket.setTimeout(MAX_WAIT_MS + STALL_TIMEOUT_MS);
          const scope = scopeOf(server, request, hold);
          if (name === "exportSeed") return await streamExport(scope, input, response);
          const answer = await perform(scope, name, input);
          hold.add(answer.length);
          response.type("json").send(`${answer}\n`);
        } finally {
          request.socket.setTimeout(STALL_TIMEOUT_MS);
          releaseWhenSent(hold, response);
        }
      },
    );
  }
  router.get("/events", (request, response) =>
    streamEvents(scopeOf(server, request, new Hold(processBudget.inFlight)), { ...request.query }, response),
  );
  return router;
}

function scopeOf(server: ControlledServer, request: Request, hold: Hold): Scope {
  const realm = server.realms.find(request.params.sandbox as string | undefined);
  return {
    ...server,
    realm,
    hold,
    origin: originOf(request),
    isAbandoned: () => realm.isClosing || request.socket.destroyed,
  };
}

function streamEvents(scope: Scope, input: object, response: Response): void {
  checkShape(input, EVENTS_INPUT);
  let isEnded = false;
  const stopWatching = watch(scope, input, ({ type, data }) => {
    if (!response.headersSent) response.type("text/event-stream");
    const { hold } = scope;
    const bytes = Buffer.from(`event: ${type}\ndata: ${JSON.stringify(data)}\n\n`);
    // Half is kept for requests, so that no number of readers can have them refused.
    const roomBytes = Math.min(
      MAX_UNREAD_EVENT_BYTES - response.writableLength,
      hold.share.freeBytes - hold.share.limitBytes / 2,
    );
    if (response.destroyed || (response.writableLength > 0 && roomBytes < 0)) return void response.destroy();
    const costBytes = bytes.length + EVENT_OVERHEAD_BYTES;
    hold.add(costBytes);
    response.write(bytes, () => void (isEnded || hold.add(-costBytes)));
  });
  const stopWaiting = scope.realm.onClosing(end);
  response.req.socket.once("close", end);
  function end(): void {
    isEnded = true;
    stopWatching();
    stopWaiting();
    scope.hold.release();
    response.end();
  }
}

function toControlError(error: unknown): ControlError {
  if (error instanceof ControlError) return error;
  const message = messageOf(error);
  if (error instanceof BodyTooLargeError)
    return new ControlError("TooLarge", `${message} \`queuestone import\` has no such limit.`);
  if (error instanceof NoRoomError || error instanceof StoreFailedError)
    return new ControlError("Unavailable", message);
  // Express marks a path that it cannot decode.
  const isBadRequest = error instanceof ClientGoneError || (error as { status?: number }).status === 400;
  return new ControlError(isBadRequest ? "InvalidInput" : "InternalError", message);
}
