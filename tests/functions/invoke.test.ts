import { onOrders, runApp } from "./support";

const echo = async (request) => ({
  status: 201,
  cookies: [{ name: "c", value: "1" }],
  jsonBody: {
    method: request.method,
    url: request.url,
    params: request.params,
    page: request.query.get("page"),
    type: request.headers.get("content-type"),
    body: await request.text(),
  },
});

test.each([false, true])(
  "an HTTP function gets the request and gives its answer (streams: %s)",
  async (enableHttpStream) => {
    const { app } = await runApp(({ app }) => {
      app.setup({ enableHttpStream });
      app.http("echo", { route: "orders/{id:int}/{*rest}", methods: ["PUT", "POST"], handler: echo });
    });
    const response = await app.invoke("echo", {
      params: { id: "7" },
      query: { page: "2" },
      body: { a: "é" },
    });
    expect(response).toMatchObject({
      status: 201,
      headers: { "content-type": "application/json" },
      cookies: [{ name: "c", value: "1" }],
      jsonBody: {
        method: "POST",
        url: "http://localhost:7071/api/orders/7/?page=2",
        params: { id: "7" },
        page: "2",
        type: "application/json",
        body: '{"a":"é"}',
      },
    });
    expect(JSON.parse(response.body)).toEqual(response.jsonBody);
    expect((await app.invoke("Echo", { url: "/api/orders/8/a%20b/c?page=3" })).jsonBody).toMatchObject({
      method: "PUT",
      params: { id: "8", rest: "a b/c" },
      page: "3",
    });
  },
);

test("the URL has the routePrefix of host.json", async () => {
  const host = { extensions: { http: { routePrefix: "" } } };
  const { app } = await runApp(({ app }) => app.get("web", echo), { host });
  expect((await app.invoke("web")).jsonBody).toMatchObject({ url: "http://localhost:7071/web" });
});

test("a request can be made of what fetch takes", async () => {
  const { app } = await runApp(({ app }) =>
    app.post("form", async (request) => ({
      jsonBody: [request.headers.get("x-a"), request.query.get("b"), (await request.formData()).get("c")],
    })),
  );
  const form = new FormData();
  form.set("c", "é");
  const request = { headers: new Headers({ "X-A": "1" }), query: new URLSearchParams("b=2") };
  for (const body of [form, new URLSearchParams({ c: "é" })])
    expect((await app.invoke("form", { ...request, body })).jsonBody).toEqual(["1", "2", "é"]);
});

test("its queue outputs are sent, with names from the request, and a trigger of the app takes them", async () => {
  const handler = jest.fn();
  const { app, emulator } = await runApp((library) => {
    const queue = library.output.storageQueue({ queueName: "{kind}" });
    library.app.http("checkout", {
      extraOutputs: [queue],
      handler: async (request, context) => void context.extraOutputs.set(queue, await request.json()),
    });
    onOrders(handler)(library);
  });
  expect(await app.invoke("checkout", { method: "POST", body: '{"kind":"orders"}' })).toMatchObject({
    status: 204,
  });
  await emulator.settled();
  expect(handler.mock.calls.map(([order]) => order)).toEqual([{ kind: "orders" }]);
});

test("an HTTP function that throws answers 500, and a timer function rejects", async () => {
  const error = new Error("no");
  const handler = () => Promise.reject(error);
  const { app } = await runApp(({ app }) => {
    app.http("web", { handler });
    app.timer("tick", { schedule: "0 0 * * * *", handler });
  });
  expect(await app.invoke("web")).toMatchObject({ status: 500, body: "", error });
  await expect(app.invoke("tick")).rejects.toBe(error);
});

test("a timer function runs only when it is invoked", async () => {
  const { app, emulator, textsIn } = await runApp(({ app, output }) =>
    app.timer("tick", {
      schedule: "* * * * * *",
      return: output.storageQueue({ queueName: "orders" }),
      handler: (timer) => `late: ${timer.isPastDue}`,
    }),
  );
  await emulator.clock.run("1h");
  await app.invoke("tick");
  await app.invoke("tick", { isPastDue: true });
  expect(await textsIn("orders")).toEqual(["late: false", "late: true"]);
});

test("what cannot be invoked is refused with the reason", async () => {
  const { app } = await runApp(
    (library) => {
      const { app, output } = library;
      onOrders(jest.fn())(library);
      app.get("web", echo);
      app.get("off", echo);
      app.get("one", { route: "orders/{id:int}/{part?}", handler: echo });
      app.get("broken", { handler: echo, extraOutputs: [output.storageQueue({ queueName: "%NONE%" })] });
      app.get("blob", { handler: () => "x", return: output.storageBlob({ path: "a/b" }) });
    },
    { options: { settings: { "AzureWebJobs.off.Disabled": true } } },
  );
  await expect(app.invoke("nope")).rejects.toThrow("It has process, web, off, one, broken, blob.");
  await expect(app.invoke("process")).rejects.toThrow('Send a message to "orders"');
  await expect(app.invoke("off")).rejects.toThrow("is disabled");
  await expect(app.invoke("broken")).rejects.toThrow("'%NONE%' does not resolve");
  await expect(app.invoke("blob")).rejects.toThrow('"blob", which is unsupported');
  await expect(app.invoke("web", { method: "POST" })).rejects.toThrow("takes GET");
  await expect(app.invoke("web", { json: {} } as never)).rejects.toThrow('no field "json"');
  await expect(app.invoke("one")).rejects.toThrow('needs a value for "id"');
  await expect(app.invoke("one", { url: "/api/orders" })).rejects.toThrow('needs a value for "id"');
  expect((await app.invoke("one", { params: { id: "1" } })).status).toBe(201);
  await app.stop();
  await expect(app.invoke("web")).rejects.toThrow("The app has stopped.");
});

test("an invocation that the app does not outlive answers 500, and the next reaches its new start", async () => {
  let calls = 0;
  const crash = () => new Promise(() => setTimeout(() => JSON.parse("{"), 1));
  const { app } = await runApp(({ app }) => app.get("web", () => (++calls === 1 ? crash() : { body: "ok" })));
  expect(await app.invoke("web")).toMatchObject({
    status: 500,
    error: { message: expect.stringContaining('The app ended before "web" had finished: SyntaxError') },
  });
  expect(await app.invoke("web")).toMatchObject({ status: 200, body: "ok" });
});
