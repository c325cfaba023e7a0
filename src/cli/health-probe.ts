// The container's health check. It cannot see the server's flags, so it tries both schemes.
import http from "node:http";
import https from "node:https";

const port = Number(process.env.QUEUESTONE_PORT) || 10001;

function isHealthy(client: typeof http | typeof https): Promise<boolean> {
  return new Promise((resolve) => {
    const options = { host: "127.0.0.1", port, path: "/health", agent: false, rejectUnauthorized: false };
    client
      .get(options, (response) => resolve(response.resume().statusCode === 200))
      .on("error", () => resolve(false));
  });
}

void Promise.all([http, https].map(isHealthy)).then((results) => {
  process.exitCode = results.includes(true) ? 0 : 1;
});
