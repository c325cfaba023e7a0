// The container's health check. It cannot see the server's flags, so it tries both schemes.
import http from "node:http";
import https from "node:https";

const port = Number(process.env.QUEUESTONE_PORT) || 10001;

/** Undefined if nothing answered. */
function statusOver(client: typeof http | typeof https): Promise<number | undefined> {
  return new Promise((resolve) => {
    const options = { host: "127.0.0.1", port, path: "/health", agent: false, rejectUnauthorized: false };
    client
      .get(options, (response) => resolve(response.resume().statusCode))
      .on("error", () => resolve(undefined));
  });
}

// In this order, because a plain server would log the other attempt as a refused request.
void statusOver(http).then(async (status) => {
  process.exitCode = (status ?? (await statusOver(https))) === 200 ? 0 : 1;
});
