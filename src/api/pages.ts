import path from "node:path";
import express, { type Router } from "express";

const DIRECTORY = path.join(path.dirname(require.resolve("queuestone/package.json")), "dist/dashboard");

/** Nothing from outside, nothing inline, and no way to turn text into markup. */
const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  ...["script", "style", "img", "connect"].map((kind) => `${kind}-src 'self'`),
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join("; ");

/** The dashboard's files. They hold no data, so they need no token. */
export function dashboardPages(): Router {
  const files = express.static(DIRECTORY, { redirect: false });
  return express
    .Router()
    .use((_, response, next) => {
      response.set({
        "Content-Security-Policy": CONTENT_SECURITY_POLICY,
        "X-Content-Type-Options": "nosniff",
      });
      next();
    })
    .get("/", files)
    .use("/_dashboard", files)
    .use((_, response) => void response.sendStatus(404));
}
