// The real command, with its heap capped, so that running out of memory would show.
import { connect } from "../src";
import { Budget, MemoryReservation, processBudget } from "../src/engine/budget";
import { Engine } from "../src/engine/engine";
import { memoryStore } from "../src/store/memory-store";
import { runBin, startBin } from "./support/bin";
import { afterThisTest, eventually, start, temporaryFolder } from "./support/emulator";
import { contentOf, healthOf } from "./support/folder";
import { openSocket } from "./support/raw";
import { sqsClient, startSqs } from "./support/sqs";

const heapOf = (megabytes: number) => ({ env: { NODE_OPTIONS: `--max-old-space-size=${megabytes}` } });

async function startCapped() {
  const server = await startBin(["--silent", "--sqs-port", "0"], heapOf(256));
  const emulator = await connect(server.origin);
  return { ...server, emulator, ...sqsClient({ ...emulator.sqs.clientConfig, maxAttempts: 1 }) };
}

test("long polls that wake together on large messages get what fits, and the rest stay ready", async () => {
  const { emulator, create, send, receive } = await startCapped();
  await emulator.clock.freeze();
  await create("big", { DelaySeconds: "1" });
  for (let index = 0; index < 300; index++) await send("big", "x".repeat(1_000_000));
  const polls = Array.from({ length: 30 }, () =>
    receive("big", { WaitTimeSeconds: 20 }).catch((error) => error),
  );
  await emulator.queues();
  await emulator.clock.advance("1s");
  const answers = await Promise.all(polls);
  const delivered = answers.filter(Array.isArray).flat().length;
  expect(answers.filter((answer) => !Array.isArray(answer) && answer.name !== "ServiceUnavailable")).toEqual(
    [],
  );
  expect(delivered).toBeGreaterThan(0);
  expect(await emulator.queue("big").counts()).toMatchObject({ leased: delivered, ready: 300 - delivered });
  expect(await receive("big")).toHaveLength(10);
});

test("event readers that stop reading are cut off, and no request is refused for them", async () => {
  const { emulator, origin, create, send } = await startCapped();
  await create("big");
  const consumers = await Promise.all(Array.from({ length: 20 }, () => openSocket(origin)));
  for (const { socket, nextData } of consumers) {
    socket.write("GET /_api/events?queue=big HTTP/1.1\r\nHost: localhost\r\n\r\n");
    await nextData();
    socket.pause();
  }
  for (let index = 0; index < 15; index++) await send("big", "€".repeat(333_000));
  for (const { socket } of consumers) socket.resume();
  await eventually(() =>
    expect(consumers.filter(({ socket }) => socket.destroyed).length).toBeGreaterThan(10),
  );
  expect(await healthOf(emulator)).toEqual({ status: "ok" });
});

test("FIFO receives with new attempt ids are refused once they fill the store, until they are forgotten", async () => {
  const { emulator, create, send, receive } = await startSqs();
  await emulator.clock.freeze();
  await create("q.fifo");
  await send("q.fifo", "a", { MessageGroupId: "g" });
  const { stored } = processBudget;
  const ballast = new MemoryReservation(stored);
  afterThisTest(() => ballast.release());
  ballast.add(stored.freeBytes + stored.limitBytes * 0.05 - 20_000);
  const attempts = async (count: number) => {
    for (let index = 0; index < count; index++) {
      const [{ MessageId }] = await receive("q.fifo", { ReceiveRequestAttemptId: `attempt-${index}` });
      await emulator.queue("q.fifo").endLease(MessageId);
    }
  };
  await expect(attempts(100)).rejects.toThrow("Stored messages and queues may take");
  await emulator.clock.advance("5m");
  await attempts(10);
});

test("a folder that needs a larger heap is refused untouched", async () => {
  const location = temporaryFolder();
  const { emulator } = await start({ location, seed: { queues: { orders: {} } } });
  for (let part = 0; part < 4; part++) await emulator.queue("orders").send(Array(25_000).fill("a"));
  await emulator.stop();
  const before = contentOf(location);
  expect(await runBin(["--port", "0", "-l", location], heapOf(64))).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/needs a larger heap.*--max-old-space-size/),
  });
  expect(contentOf(location).join()).toBe(before.join());
});

test("each way of storing more asks for room, and a deletion gives it back", async () => {
  const engine = await Engine.open(memoryStore(), { budget: new Budget(50_000) });
  const queues = engine.namespace("test");
  const queue = queues.create("a", {});
  const message = queue.send({ text: "x".repeat(15_000) });
  const additions = [
    () => queue.send({ text: "x" }),
    () => queue.update(message, 0, { text: "x".repeat(16_000) }),
    () => queue.setAttributes({ text: "x".repeat(200) }),
    () => queues.create("b", {}),
    () =>
      engine.usage.allOrNothing({ messages: [{ body: { text: "x" }, options: {} }] }, () => queue.clear()),
  ];
  for (const add of additions) expect(add).toThrow("Stored messages and queues may take");
  expect([queue.peek(5).map(({ body }) => body.text.length), queue.attributes, queues.get("b")]).toEqual([
    [15_000],
    {},
    undefined,
  ]);
  queue.delete(message);
  expect(additions[3]).not.toThrow();
  await engine.close();
});

test("there are at most 256 sandboxes", async () => {
  const { emulator } = await start();
  const sandboxes = await Promise.all(Array.from({ length: 256 }, () => emulator.sandbox()));
  await expect(emulator.sandbox()).rejects.toThrow("There are 256 sandboxes");
  await sandboxes[0].stop();
  await expect(emulator.sandbox()).resolves.toBeDefined();
});

test("a trace of large messages from before a restart keeps only the start of each", async () => {
  const flags = ["--silent", "--sqs-port", "0", "--no-fsync", "--location", temporaryFolder()];
  const first = await startBin(flags);
  const orders = (await connect(first.origin)).sqs.queue("orders");
  await orders.create();
  for (let batch = 0; batch < 40; batch++) await orders.send(Array(10).fill("order ".repeat(150_000)));
  await first.kill("SIGTERM");

  const emulator = await connect((await startBin(flags, heapOf(256))).origin);
  const traces = await emulator.trace("order");
  expect(traces).toHaveLength(400);
  expect([traces[0].truncated, traces[0].text.length]).toEqual([true, 16_384]);
});

test("a trace that would not fit in memory is cut short, and says so", async () => {
  const emulator = await connect((await startBin(["--silent"], heapOf(256))).origin);
  const orders = emulator.queue("orders");
  await orders.create();
  for (let batch = 0; batch < 20; batch++) await orders.send(Array(200).fill("€".repeat(16_000)));
  const traces = await emulator.trace("", { limit: 10_000 });
  expect([traces.length > 100, traces.length < 4000, traces.complete]).toEqual([true, true, false]);
});
