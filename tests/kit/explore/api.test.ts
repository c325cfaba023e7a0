// A client of the search over HTTP, as one in another language would be.
import { azureQueue, consumeAzure, ORDER_42 } from "../../../examples/gallery/support";
import { connect } from "../../../src";
import { eventually, start } from "../../support/emulator";

async function server() {
  const { origin } = new URL((await start()).emulator.url);
  const call = async (method: string, path: string, body?: object, signal?: AbortSignal) =>
    (await fetch(`${origin}/_api${path}`, { method, body: body && JSON.stringify(body), signal })).json();
  const search = async (scenario, options = {}) => {
    const { id } = await call("POST", "/explorations", options);
    for (let outcome = {}; ;) {
      const { run, ...ending } = await call("POST", `/explorations/${id}/next`, outcome);
      if (!run) return ending;
      const emulator = await connect(`${origin}/${run.sandbox.id}`);
      outcome = await scenario(emulator).then(
        () => ({}),
        ({ message, code }) => ({ error: message, errorCode: code }),
      );
    }
  };
  return { call, search };
}

const saving = (isSound: boolean) => async (emulator) => {
  await emulator.seed(ORDER_42);
  let isSaved = false;
  emulator.startWorkers((worker) => {
    const save = () => worker.step("save", () => (isSaved = true));
    return consumeAzure(worker, "orders", (_, remove) =>
      isSound ? save().then(remove) : remove().then(save),
    );
  });
  await emulator.settled();
  if (!isSaved) throw new Error("not saved");
};

test("searches run side by side, end with their text, and leave nothing behind", async () => {
  const { call, search } = await server();
  const [bug, twin] = await Promise.all([
    search(saving(false), { effects: ["crash"] }),
    search(saving(true), { maxFaults: 1 }),
  ]);
  expect(bug.failure).toMatchObject({
    kind: "fault",
    replay: "step:save:1:crash",
    run: 5,
    message: expect.stringMatching(/not saved.*crashed before save/s),
  });
  expect(twin.result).toMatchObject({
    exhausted: true,
    summary: expect.stringContaining("crash, shutdown, stall"),
  });
  expect([await call("GET", "/explorations"), await call("GET", "/sandboxes")]).toEqual([[], []]);
});

test("a client that dies leaves nothing behind", async () => {
  const { call } = await server();
  const { id } = await call("POST", "/explorations", {});
  const death = new AbortController();
  const watching = call("GET", `/explorations/${id}/watch`, undefined, death.signal).catch(() => {});
  await call("POST", `/explorations/${id}/next`, {});
  expect(await call("GET", "/sandboxes")).toHaveLength(1);
  death.abort();
  await watching;
  await eventually(async () =>
    expect([await call("GET", "/explorations"), await call("GET", "/sandboxes")]).toEqual([[], []]),
  );
});

test("the watch tells of a run that hangs, and the result is in the client's words", async () => {
  const { call } = await server();
  const { id } = await call("POST", "/explorations", { timeout: "200ms", client: "command" });
  const { run } = await call("POST", `/explorations/${id}/next`, {});
  await azureQueue({ ...run.sandbox, clientOptions: {} }, "orders").create();
  expect(await call("GET", `/explorations/${id}/watch`)).toEqual({ run: 1 });
  expect((await call("POST", `/explorations/${id}/next`, {})).failure).toMatchObject({
    kind: "hang",
    message: expect.stringContaining("--timeout"),
  });
});

test("their number and size are bounded", async () => {
  const { call } = await server();
  expect((await call("POST", "/explorations", { maxRuns: 1e9 })).error.path).toBe("maxRuns");
  for (let count = 0; count < 64; count++) await call("POST", "/explorations", {});
  expect((await call("POST", "/explorations", {})).error).toMatchObject({ code: "Conflict" });
});

test("a handler that is slow to start does not lose a race with its worker's next poll", async () => {
  const { search } = await server();
  const orders = [];
  const scenario = async (emulator) => {
    await emulator.seed({ queues: { orders: { messages: ["a", "b"] } } });
    const done = [];
    emulator.startWorkers(async (worker) => {
      const queue = azureQueue(worker, "orders");
      const handle = async ({ messageText, messageId, popReceipt }) => {
        await new Promise((resolve) => setTimeout(resolve, 50));
        await worker.step("save", () => done.push(`saved ${messageText}`));
        await queue.deleteMessage(messageId, popReceipt);
      };
      for (;;)
        for (const message of (await queue.receiveMessages()).receivedMessageItems) {
          done.push(`got ${message.messageText}`);
          void handle(message);
        }
    });
    await emulator.settled();
    orders.push(done.join());
  };
  await search(scenario, { maxFaults: 0 });
  expect(new Set(orders)).toEqual(new Set(["got a,saved a,got b,saved b"]));
});

/** What a worker does that polls beside its slow handlers, under these faults. */
async function courseOfHandlers(messages: string[], replay: string) {
  const { search } = await server();
  const done = [];
  const scenario = async (emulator) => {
    await emulator.seed({ queues: { orders: { messages } } });
    emulator.startWorkers(async (worker) => {
      const queue = azureQueue(worker, "orders");
      const db = worker.watch("db", { save: async (text) => void done.push(`saved ${text}`) });
      const handle = async ({ messageText, messageId, popReceipt }) => {
        done.push(`got ${messageText}`);
        await new Promise((resolve) => setTimeout(resolve, 50));
        await db.save(messageText);
        await new Promise((resolve) => setTimeout(resolve, 50));
        done.push(`deleting ${messageText}`);
        await queue.deleteMessage(messageId, popReceipt);
      };
      const handlers = [];
      while (!worker.signal.aborted) {
        const polled = queue.receiveMessages({ numberOfMessages: 2, abortSignal: worker.signal });
        handlers.push(...((await polled.catch(() => {}))?.receivedMessageItems.map(handle) ?? []));
      }
      await Promise.all(handlers);
    });
    await emulator.settled();
  };
  await search(scenario, { replay });
  return done.join(", ");
}

test("the handlers of a worker that is shutting down still take turns", async () => {
  expect(await courseOfHandlers(["a", "b"], "step:db.save:1:shutdown")).toBe(
    "got a, got b, saved a, deleting a, saved b, deleting b",
  );
});

test("a duplicate does not let a poll pass a handler that is still at work", async () => {
  expect(await courseOfHandlers(["a"], "step:db.save:1:stall,azure:GetMessages:orders:2:duplicate")).toMatch(
    /^got a, got a, saved a, deleting a, got a/,
  );
});
