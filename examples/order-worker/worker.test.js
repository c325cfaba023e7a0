// The worker keeps its production timeouts. The tests move the clock rather than wait.
const { QueueClient } = require("@azure/storage-queue");
const { startEmulator } = require("queuestone");
const { OrderWorker } = require("./worker");

let emulator, orders, handle, onError, worker;
const client = (name) => new QueueClient(emulator.connectionString, name, emulator.clientOptions);

beforeAll(async () => (emulator = await startEmulator()));
afterAll(() => emulator.stop());
afterEach(() => jest.useRealTimers());

beforeEach(async () => {
  await emulator.reset();
  await emulator.seed({ queues: { orders: { messages: [{ json: { id: 42 } }] } } });
  [orders, handle, onError] = [emulator.queue("orders"), jest.fn(), jest.fn()];
  worker = new OrderWorker({ orders: client("orders"), poison: client("orders-poison"), handle, onError });
});

test("an order that keeps failing backs off, and is poison after five dequeues", async () => {
  handle.mockRejectedValue(new Error("out of stock"));
  await emulator.clock.freeze();
  for (const seconds of [10, 20, 40, 80]) {
    await worker.pollOnce();
    await emulator.clock.advance(`${seconds - 1}s`);
    expect(await worker.pollOnce()).toBe(false);
    await emulator.clock.advance("1s");
  }
  await worker.pollOnce();
  await emulator.queue("orders-poison").waitFor((message) => message.text.includes("42"));
  expect([handle.mock.calls.length, await orders.messages()]).toEqual([5, []]);
});

test("an order whose worker crashed is delivered again", async () => {
  await client("orders").receiveMessages({ visibilityTimeout: 60 });
  expect(await worker.pollOnce()).toBe(false);
  await emulator.clock.advance("61s");
  await worker.pollOnce();
  expect(handle).toHaveBeenCalledWith({ id: 42 });
});

test("a slow order keeps its lease", async () => {
  jest.useFakeTimers();
  let stateAfter80Seconds;
  handle.mockImplementation(async () => {
    const [{ visibleAt }] = await orders.messages({ state: "leased" });
    await emulator.clock.advance("30s");
    jest.advanceTimersByTime(30_000);
    await orders.waitFor((message) => message.visibleAt > visibleAt);
    await emulator.clock.advance("50s");
    stateAfter80Seconds = (await orders.messages())[0].state;
  });
  await worker.pollOnce();
  expect([stateAfter80Seconds, await orders.messages()]).toEqual(["leased", []]);
});

test("an order that nobody takes for seven days is gone", async () => {
  await emulator.clock.advance("7d");
  expect(await worker.pollOnce()).toBe(false);
});

test("the worker outlasts a spell of 503s", async () => {
  await emulator.faults.add({ operation: "GetMessages", error: "ServerBusy", calls: 1 });
  const stop = new AbortController();
  const running = worker.run(stop.signal);
  await orders.waitUntilDrained().finally(() => stop.abort());
  await running;
  expect(onError.mock.calls).toMatchObject([[{ statusCode: 503 }]]);
  expect(handle).toHaveBeenCalledTimes(1);
});

test("a lost reply to the delete is not an error", async () => {
  await emulator.faults.add({ operation: "DeleteMessage", dropResponse: true, attempts: 1 });
  await worker.pollOnce();
  expect(await emulator.requests({ operation: "DeleteMessage" })).toMatchObject([
    { outcome: "ResponseDropped" },
    { outcome: "MessageNotFound" },
  ]);
  expect(await orders.messages()).toEqual([]);
});
