import express, {
  type NextFunction,
  type Request,
  type RequestHandler,
  type Response,
  type Router,
} from "express";
import { HttpExchange } from "../net/exchange";
import { ControlError } from "../util/control-error";
import type { Schema } from "../util/schema/schema";
import { toControlError } from "./errors";
import { type ControlledServer, type Scope, scopeFor } from "../kit/scope";
import { OPERATIONS, perform } from "./operations";
import { type OperationName, ROUTES } from "./routes";
import { watchOptions } from "../kit/queues/schemas";
import { streamEvents, streamExport } from "./streams";
import { checkSite, checkToken, type GuardOptions } from "./guard";
import { openApi } from "./openapi";
import { inputOf } from "./request-input";

/** Everything under /_api. */
export function controlApi(server: ControlledServer, options: GuardOptions): Router {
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
  api.use(({ method, path }) => {
    throw new ControlError(
      "NotFound",
      `There is no ${method} ${path}. /_api/openapi.json lists what there is.`,
    );
  });
  api.use((error: unknown, _: Request, response: Response, next: NextFunction) => {
    if (response.headersSent) return next(error);
    const { status, code, message, details } = toControlError(error);
    if (code === "InternalError") server.sandboxes.main.engine.report(error);
    if (code === "Unauthorized") response.set("WWW-Authenticate", "Bearer");
    response.status(status).json({ error: { code, message, ...details } });
  });
  return api;
}

function operationRoutes(server: ControlledServer): Router {
  /** `answer` gives the JSON to send, unless it has streamed its own. */
  const handler =
    (
      schema: Schema,
      answer: (scope: Scope, input: object, response: Response) => Promise<string | void>,
    ): RequestHandler =>
    async (request, response) => {
      const sandbox = server.sandboxes.find(request.params.sandbox as string | undefined);
      const context = new HttpExchange(sandbox, request, response);
      try {
        const input = await inputOf(request, context, schema);
        const json = await answer(scopeFor(server, context, context.origin), input, response);
        if (!json) return context.memory.release();
        response.type("json").send(`${json}\n`);
        context.reserveUntilSent(json.length);
      } catch (error) {
        context.memory.release();
        throw error;
      }
    };
  const router = express.Router({ mergeParams: true, strict: true });
  for (const name of Object.keys(ROUTES) as OperationName[]) {
    const [method, path] = ROUTES[name];
    const answer =
      name === "exportSeed" ? streamExport : (scope: Scope, input: object) => perform(scope, name, input);
    router[method.toLowerCase() as Lowercase<typeof method>](path, handler(OPERATIONS[name].input, answer));
  }
  return router.get("/events", handler(watchOptions, streamEvents));
}
