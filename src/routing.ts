import type { IncomingMessage } from "node:http";
import express, { type Express, type RequestHandler } from "express";
import type { Engine } from "./engine/engine";
import { createApp, type MainPortHandler } from "./net/http-server";
import { messageOf } from "./util/errors";

/**
 * The main port. Whatever is not ours is the first protocol's, and none of its accounts or queues can be named like
 * one of our paths. The control API loads at the first request for it.
 */
export function mainApp(
  front: MainPortHandler,
  engine: Engine,
  loadControlApi: () => Promise<RequestHandler>,
): Express {
  const ours = express.Router();
  ours.get("/health", async (_, response) => {
    try {
      await engine.written();
      const damage = engine.damage.describe();
      // Damage leaves the rest in service, so it must not make a supervisor restart the server.
      response.json(damage.length > 0 ? { status: "damaged", reason: damage.join(" ") } : { status: "ok" });
    } catch (error) {
      response.status(503).json({ status: "failing", reason: messageOf(error) });
    }
  });
  ours.use("/_api", lazily(loadControlApi));
  ours.use(lazily(async () => (await import("./api/pages")).dashboardPages()));

  const app = createApp();
  app.use((request, response, next) => (isOurs(request, front) ? ours(request, response, next) : next()));
  front.addRoutes(app);
  return app;
}

function isOurs(request: IncomingMessage, front: MainPortHandler): boolean {
  const { method, url = "", headers } = request;
  if (/^\/_(api|dashboard)([/?]|$)/.test(url)) return true;
  if ((method !== "GET" && method !== "HEAD") || front.claims(request)) return false;
  const isBrowserAtRoot = /^\/(\?|$)/.test(url) && (headers.accept ?? "").includes("text/html");
  return isBrowserAtRoot || /^\/health\/?(\?|$)/.test(url);
}

function lazily(load: () => Promise<RequestHandler>): RequestHandler {
  let loading: Promise<RequestHandler> | undefined;
  return async (request, response, next) => (await (loading ??= load()))(request, response, next);
}
