// The worker keeps its production timeouts. The tests move the clock rather than wait.
const { QueueClient } = require("@azure/storage-queue");
const { useEmulator } = require("queuestone/jest");
const { OrderWorker } = require("./worker");

const emulator = useEmulator({ seed: { queues: { orders: { messages: [{ json: { id: 42 } }] } } } });
let orders, handle, onError, worker;
const client = (name) => new QueueClient(emulator.connectionString, name, emulator.clientOptions);

afterEach(() => jest.useRealTimers());

beforeEach(() => {
  [orders, handle, onError] = [emulator.queue("orders"), jest.fn(), jest.fn()];
  worker = new OrderWorker({ orders: client("orders"), poison: client("orders-poison"), handle, onError });
});

/** Lets the worker run for this long, with its own timers and the queue's clock in step. */
async function work(duration) {
  jest.useFakeTimers();
  const stop = new AbortController();
  const running = worker.run(stop.signal);
  const counts = await emulator.clock.run(duration, { timers: jest }).finally(() => stop.abort());
  await running;
  return counts;
}

test("an order that keeps failing backs off, and is poison after five dequeues", async () => {
  handle.mockRejectedValue(new Error("out of stock"));
  await work("10m");
  const [order, copy] = await emulator.trace('"id":42');
  const backOffs = order.events.filter(({ type }) => type === "updated").map(({ hiddenMs }) => hiddenMs);
  expect(backOffs).toEqual([10_000, 20_000, 40_000, 80_000]);
  expect(copy).toMatchObject({ queue: "orders-poison", copyOf: order.id });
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
  handle.mockImplementation(() => new Promise((resolve) => setTimeout(resolve, 200_000)));
  expect(await work("5m")).toMatchObject({ lapsed: 0, deleted: 1 });
  expect(await emulator.findings()).toEqual([]);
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
