import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { afterThisTest, start } from "../support/emulator";

/** Raw calls, with paths that follow /queues. A string is sent as it is. */
export function callerOf({ url, clientConfig }, overrides = {}) {
  const { project_id: project, token } = { ...clientConfig, ...overrides };
  const call = (method: string, path: string, content?: unknown, more = {}) =>
    new Promise<{ status; body; type }>((resolve, reject) => {
      const text = typeof content === "string" ? content : (JSON.stringify(content) ?? "");
      const headers = {
        ...(token && { Authorization: `OAuth ${token}` }),
        "Content-Length": Buffer.byteLength(text),
        ...more,
      };
      const request = http.request(`${url}/3/projects/${project}/queues${path}`, {
        method,
        headers,
        agent: false,
      });
      request.on("error", reject).end(text);
      request.on("response", async (response) => {
        const body = JSON.parse(Buffer.concat(await response.toArray()).toString());
        resolve({ status: response.statusCode, body, type: response.headers["content-type"] });
      });
    });
  const ok = async (...args: Parameters<typeof call>) => {
    const { status, body } = await call(...args);
    if (status > 201) throw new Error(`${status} ${body.msg}`);
    return body;
  };
  const post = async (queue: string, ...bodies: string[]) =>
    (await ok("POST", `/${queue}/messages`, { messages: bodies.map((body) => ({ body })) })).ids;
  const reserve = async (queue: string, fields = {}) =>
    (await ok("POST", `/${queue}/reservations`, fields)).messages;
  return { call, ok, post, reserve };
}

/** With its clock frozen. */
export async function startIron(options = {}) {
  const { emulator, log } = await start({ ironmq: true, ...options });
  await emulator.clock.freeze();
  return { emulator, log, ...callerOf(emulator.ironmq) };
}

/** A subscriber on loopback. `answer` gives the status, or nothing to leave the push hanging. */
export async function startSubscriber(answer: (push, response) => unknown = () => 200) {
  const pushes: { path; body; headers }[] = [];
  const server = http.createServer(async (request, response) => {
    const push = {
      path: request.url,
      headers: request.headers,
      body: Buffer.concat(await request.toArray()).toString(),
    };
    pushes.push(push);
    server.emit("push");
    const status = await answer(push, response);
    if (status) response.writeHead(status as number).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterThisTest(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  const received = async (count: number) => {
    while (pushes.length < count) await once(server, "push");
  };
  return { url: `http://127.0.0.1:${port}`, port, pushes, received };
}
