import { validate } from "@cfworker/json-schema";
import { connect } from "../../src";
import { countOf, receiveOne, serviceOf, serviceOf, start, startWithQueue } from "../support/emulator";
import { OTHER_KEY, raw } from "../support/raw";

async function call(emulator, method: string, path: string, body = undefined, headers = {}) {
  const text = typeof body === "object" ? JSON.stringify(body) : body;
  const reply = await raw(new URL(emulator.url).origin, method, `/_api${path}`, {
    scheme: "none",
    body: text,
    headers,
  });
  return { status: reply.status, json: JSON.parse(reply.body) };
}

test("every operation in the OpenAPI description answers as it says", async () => {
  const { emulator, queue } = await startWithQueue();
  const { paths, components } = (await call(emulator, "GET", "/openapi.json")).json;
  const checked = new Set();
  const check = async (method, template, body = undefined, id = "", name = "orders") => {
    const { status, json } = await call(
      emulator,
      method,
      template.replace("{queue}", name).replace(/{id}|{step}/, id),
      body,
    );
    const { operationId, responses } = paths[template][method.toLowerCase()];
    expect([
      operationId,
      status,
      validate(json, { ...responses[200].content["application/json"].schema, components }).errors,
    ]).toEqual([operationId, 200, []]);
    checked.add(operationId);
    return json;
  };

  await check("PUT", "/queues/{queue}", { metadata: { a: "1" } }, "", "other");
  await check("POST", "/queues", { names: ["other", "third"], skipExisting: true });
  await check("POST", "/seed", { queues: { orders: { messages: ["a"] } } });
  await check("POST", "/queues/{queue}/messages", { messages: ["b", "c"] });
  const fault = await check("POST", "/faults", { latency: "1ms" });
  const { messageId } = await receiveOne(queue);
  await check("POST", "/clock/advance", { duration: "1s" });
  await check("POST", "/clock/run", { duration: "1s", patience: "1ms" });
  for (const action of ["hold", "freeze", "resume", "real", "next"]) await check("POST", `/clock/${action}`);
  for (const path of Object.keys(paths))
    if (paths[path].get && !/events|drained|settled|order$|watch|timers/.test(path))
      await check("GET", path, undefined, messageId);
  await check("POST", "/queues/{queue}/messages/{id}/end-lease", undefined, messageId);
  await check("POST", "/queues/{queue}/end-leases", { ids: [messageId] });
  await check("DELETE", "/queues/{queue}/messages/{id}", undefined, messageId);
  await check("POST", "/queues/{queue}/delete-messages", { ids: [] });
  await check("POST", "/queues/{queue}/kick");
  await check("POST", "/queues/{queue}/move", { to: "other" });
  await check("GET", "/queues/{queue}/drained");
  const timer = await check("POST", "/clock/timers", { delay: "0ms" });
  for (const method of ["GET", "DELETE"]) await check(method, "/clock/timers/{id}", undefined, timer.id);
  const [worker] = await check("POST", "/workers", {});
  await check(
    "POST",
    "/steps/{step}",
    {},
    (await check("POST", "/workers/{id}/steps", { name: "a" }, worker.id)).step,
  );
  await serviceOf({ ...worker, clientOptions: {} })
    .getQueueClient("orders")
    .receiveMessages();
  await check("POST", "/workers/{id}/sleep", { delay: "1ms" }, worker.id);
  await check("POST", "/workers/{id}/events", { event: "returned" }, worker.id);
  await check("GET", "/settled");
  await check("POST", "/workers/{id}/events", { event: "ended" }, worker.id);
  await check("GET", "/workers/{id}/order", undefined, worker.id);
  const search = await check("POST", "/explorations", { timeout: "1ms" });
  await check("POST", "/explorations/{id}/next", {}, search.id);
  await check("GET", "/explorations/{id}/watch", undefined, search.id);
  await check("DELETE", "/explorations/{id}", undefined, search.id);
  await check("DELETE", "/faults/{id}", undefined, fault.id);
  await check("DELETE", "/sandboxes/{id}", undefined, (await check("POST", "/sandboxes")).id);
  for (const path of ["/faults", "/queues/{queue}/messages", "/queues/{queue}"]) await check("DELETE", path);
  await check("POST", "/reset");
  const described = Object.values(paths).flatMap((methods) =>
    Object.values(methods).map(({ operationId }) => operationId),
  );
  expect(described.filter((name) => !checked.has(name))).toEqual(["watch"]);
});

test.each([
  ["POST", "/clock/advance", "{", 400],
  ["POST", "/clock/advance", "[]", 400],
  ["POST", "/clock/advance", { duration: 30 }, 400],
  ["POST", "/seed", `{"queues":${"[".repeat(100_000)}`, 400],
  ["POST", "/seed", `{"queues":[${"[],".repeat(600_000)}[]]}`, 413],
  ["POST", "/seed", " ".repeat(17 * 2 ** 20), 413],
  ["POST", "/seed", '{"queues":{"\\ud800":{}}}', 400],
  ["GET", "/queues/orders/messages?limit=0", undefined, 400],
  ["GET", "/queues/orders/messages?cursor=x", undefined, 400],
  ["GET", "/queues/%zz", undefined, 400],
  ["GET", "/queues/orders/drained?timeout=1ms", undefined, 417],
  ["GET", "/reset", undefined, 404],
  ["DELETE", "/queues/orders/messages/", undefined, 404],
  ["DELETE", "/queues/orders/messages?state=leased", undefined, 400],
  ["POST", "/sandboxes/unknown/reset", undefined, 404],
])("%s %s (case %#) is refused and changes nothing", async (method, path, body, status) => {
  const { emulator, queue } = await startWithQueue();
  await queue.sendMessage("kept");
  expect(await call(emulator, method, path, body)).toMatchObject({
    status,
    json: { error: { message: expect.any(String) } },
  });
  expect(await countOf(queue)).toBe(1);
});

test.each([
  [{ origin: "https://other.test" }, 403],
  [{ origin: "null" }, 403],
  [{ host: "localhost:1", origin: "http://localhost:2" }, 403],
  [{ host: "rebound.test:1", origin: "http://rebound.test:1" }, 403],
  [{ host: "127.0.0.1.rebound.test" }, 403],
  [{ host: "localhost:1", origin: "http://localhost:1" }, 200],
  [{ host: "[::1]:1" }, 200],
])("the headers %j give %i", async (headers, status) => {
  const { emulator } = await startWithQueue();
  expect((await call(emulator, "POST", "/reset", undefined, headers)).status).toBe(status);
  expect(await emulator.queues()).toHaveLength(status === 200 ? 0 : 1);
});

test("once an account has its own key, everything needs the token, and no key is revealed", async () => {
  const { emulator } = await startWithQueue({ accounts: [{ name: "shop", key: OTHER_KEY }] });
  for (const path of ["/info", "/queues", "/events", "/openapi.json", "/unknown"]) {
    for (const authorization of [undefined, "Bearer wrong", `Bearer ${OTHER_KEY}`]) {
      expect((await call(emulator, "GET", path, undefined, { authorization })).status).toBe(401);
    }
  }
  await expect(connect(emulator.url)).rejects.toThrow("needs its token");
  const remote = await connect(emulator.url, { token: emulator.token });
  expect(JSON.stringify([remote, await remote.export(), await remote.requests()])).not.toContain(OTHER_KEY);
  expect(
    (await connect(emulator.url, { token: emulator.token, keys: { shop: OTHER_KEY } })).connectionString,
  ).toBe(emulator.connectionString);

  const sandbox = await remote.sandbox();
  await serviceOf(sandbox).createQueue("orders");
  const account = sandbox.url.split("/").pop();
  expect((await raw(sandbox.url, "GET", "/?comp=list", { account })).status).toBe(403);
  expect((await connect(sandbox.url, { token: emulator.token })).connectionString).toContain(
    "AccountKey=<key>",
  );
});

test("the request log keeps the last 1,000, and the counts keep all", async () => {
  const { emulator } = await start();
  for (let round = 0; round < 101; round++)
    await Promise.all(Array.from({ length: 10 }, () => raw(emulator.url, "DELETE", "/missing")));
  const requests = await emulator.requests();
  expect([requests.length, requests[0].id, (await emulator.transactions()).total]).toEqual([1000, 11, 1010]);
});

test("no number of empty polls pushes a refusal out, and only what Azure bills is a transaction", async () => {
  const { emulator, queue } = await startWithQueue();
  await emulator.faults.add({ error: "ServerBusy", attempts: 1 });
  await emulator.faults.add({ reset: true, attempts: 1 });
  await emulator.faults.add({ dropResponse: true, attempts: 1 });
  await queue.sendMessage("a", { visibilityTimeout: 600 });
  await raw(emulator.url, "GET", "/orders/messages", { key: "AAAA" });
  for (let round = 0; round < 101; round++)
    await Promise.all(Array.from({ length: 10 }, () => raw(emulator.url, "GET", "/orders/messages")));
  expect((await emulator.requests({ refused: true })).map(({ status }) => status)).toEqual([503, 0, 0, 403]);
  expect(await emulator.transactions()).toMatchObject({
    total: 1013,
    operations: { PutMessage: { count: 2, refused: 3 }, GetMessages: { count: 1010, refused: 1 } },
  });
});

test("stopping ends watchers and waits", async () => {
  const { emulator } = await startWithQueue();
  const watcher = await (await connect(emulator.url)).watch(() => {});
  const waiting = call(emulator, "GET", "/queues/orders/wait?timeout=5m").catch(() => ({ status: 503 }));
  await emulator.queues();
  await Promise.all([emulator.stop(), watcher.ended]);
  expect((await waiting).status).toBe(503);
  await expect(emulator.queues()).rejects.toThrow("The emulator has stopped");
});

test("numbers in a message's JSON stay as they were sent", async () => {
  const { emulator, queue } = await startWithQueue();
  const json = '{"id":1234567890123456789,"price":1.10,"note":"\\ud83d\\ude00"}';
  await call(emulator, "POST", "/queues/orders/messages", `{"messages":[{"json":${json}}]}`);
  expect((await receiveOne(queue)).messageText).toBe('{"id":1234567890123456789,"price":1.10,"note":"😀"}');
});

test("the expiries of a step are counted without taking it", async () => {
  const messages = [
    { text: "a", ttl: "1h" },
    { text: "b", ttl: "2h" },
    { text: "c", ttl: "never" },
  ];
  const { emulator } = await start({ seed: { queues: { orders: { messages }, empty: {} } } });
  const expiries = async (query) => (await call(emulator, "GET", `/clock/expiries${query}`)).json;
  expect(await expiries("?duration=59m")).toEqual({ total: 0, queues: [] });
  expect(await expiries("")).toEqual({ total: 1, queues: [{ name: "orders", count: 1 }] });
  expect((await expiries("?duration=900d")).total).toBe(2);
  expect((await emulator.queue("orders").counts()).total).toBe(3);
});

test("find takes its text literally, and tells where it is", async () => {
  const messages = ["axb", { text: "pay A.B (now)", base64: true }];
  const { emulator } = await start({ seed: { queues: { orders: { messages } } } });
  const { json } = await call(emulator, "GET", "/queues/orders/messages?find=%20a.b%20(");
  expect(json.messages.map(({ match }) => match)).toEqual([
    { field: "text", before: "pay ", found: "A.B (", after: "now)" },
  ]);
});

test("the OpenAPI description has the export in JSON Lines", async () => {
  const { emulator } = await start({ seed: { queues: { orders: { messages: ["a"] } } } });
  const { paths, components } = (await call(emulator, "GET", "/openapi.json")).json;
  const response = await fetch(new URL("/_api/export?records=true", emulator.url));
  const { schema } =
    paths["/export"].get.responses[200].content[response.headers.get("content-type").split(";")[0]];
  const records = (await response.text())
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(records).toHaveLength(2);
  expect(validate(records, { ...schema, components }).errors).toEqual([]);
  expect(validate([{ other: 1 }], { ...schema, components }).valid).toBe(false);
});

test("the OpenAPI description names and describes every body that has fields", async () => {
  const { emulator } = await start();
  const document = (await call(emulator, "GET", "/openapi.json")).json;
  const { schemas } = document.components;
  const referred = JSON.stringify(document).match(/(?<="#\/components\/schemas\/)\w+/g);
  expect([...new Set(referred)].sort()).toEqual(Object.keys(schemas).sort());
  expect(Object.keys(schemas).filter((name) => !schemas[name].description)).toEqual([]);
  expect(schemas.QueueInfo.properties.counts).toEqual({ $ref: "#/components/schemas/Counts" });
  const withInlineFields = Object.keys(document.paths).filter(
    (path) => path !== "/export" && JSON.stringify(document.paths[path]).includes('"properties":{"'),
  );
  expect(withInlineFields).toEqual([]);
});

test("an error has the same details in the library, over HTTP and through connect", async () => {
  const { emulator } = await startWithQueue();
  const details = { reason: "no-such-message", queue: "orders", messageId: "7" };
  const { components } = (await call(emulator, "GET", "/openapi.json")).json;
  const { json } = await call(emulator, "GET", "/queues/orders/messages/7");
  expect(json.error).toEqual({
    code: "NotFound",
    message: 'The queue "orders" has no message with the id 7.',
    ...details,
  });
  expect(validate(json, { ...components.schemas.ErrorResponse, components }).errors).toEqual([]);
  for (const handle of [emulator, await connect(emulator.url)]) {
    await expect(handle.queue("orders").message("7")).rejects.toMatchObject({ code: "NotFound", details });
    await expect(handle.queue("orders").send(["a", { text: "b", delay: "soon" }])).rejects.toMatchObject({
      details: { path: "messages[1].delay", problem: expect.stringMatching(/^"soon" is not a duration/) },
    });
  }
});

test("the server words the report of a failed test, and asking for it never fails", async () => {
  const { emulator } = await startWithQueue();
  expect(await emulator.postmortem()).toBeUndefined();
  await emulator.queue("orders").send("order 42");
  const { text } = (await call(emulator, "GET", "/postmortem")).json;
  expect(text).toMatch(/^What happened in the emulator\n\n"order 42" in orders, id .*\n.* sent /);
  expect(await emulator.postmortem()).toBe(text);
  await emulator.stop();
  expect(await emulator.postmortem()).toBe(
    "The emulator cannot tell what happened: The emulator has stopped.",
  );
});
