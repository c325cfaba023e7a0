import type { IncomingMessage } from "node:http";
import type { Express, RequestHandler } from "express";
import type { AzureService } from "./azure/service";
import type { Engine } from "./engine/engine";
import { createApp } from "./http/server";
import { messageOf } from "./support/errors";

export interface MainParts {
  azure: AzureService;
  engine: Engine;
  /** Called at the first request for it, so that a server that is only used as a queue never loads it. */
  loadControlApi(): Promise<RequestHandler>;
}

/** The main port. Whatever is not ours is Azure's, and no account or queue can be named like one of our paths. */
export function mainApp(parts: MainParts): Express {
  const { azure, engine } = parts;
  const app = createApp();
  app.use((request, response, next) => (isOurs(request) ? next() : azure.handle(request, response)));
  app.get("/health", async (_, response) => {
    try {
      await engine.written();
      const damage = engine.damage.describe();
      // Damage leaves the rest in service, so it must not make a supervisor restart the server.
      response.json(damage.length > 0 ? { status: "damaged", reason: damage.join(" ") } : { status: "ok" });
    } catch (error) {
      response.status(503).json({ status: "failing", reason: messageOf(error) });
    }
  });
  app.use(
    "/_api",
    lazily(() => parts.loadControlApi()),
  );
  app.use(lazily(async () => (await import("./control/api/pages")).dashboardPages()));
  return app;
}

function isOurs({ method, url = "", headers }: IncomingMessage): boolean {
  if (/^\/_(api|dashboard)([/?]|$)/.test(url)) return true;
  // With the account in the host name, /health is also a queue, but every use of a queue is signed.
  const isUnsignedRead =
    (method === "GET" || method === "HEAD") && !headers.authorization && !url.includes("sig=");
  if (!isUnsignedRead) return false;
  const isBrowserAtRoot =
    /^\/(\?|$)/.test(url) && !url.includes("comp=") && (headers.accept ?? "").includes("text/html");
  return isBrowserAtRoot || /^\/health\/?(\?|$)/.test(url);
}

function lazily(load: () => Promise<RequestHandler>): RequestHandler {
  let loading: Promise<RequestHandler> | undefined;
  return async (request, response, next) => (await (loading ??= load()))(request, response, next);
}
