import { Consumer } from "sqs-consumer";
import { connect } from "../../../src";
import { afterThisTest, serviceOf, startWithQueue, STORES, WAYS } from "../../support/emulator";
import { redriveTo, startSqs } from "../../support/sqs";
import { fakeTimers, pause, poisonAfterFive, poll, removeFrom, typesOf } from "./workers";

const PLACES = [
  ...WAYS,
  { way: "on disk", begin: () => startWithQueue(STORES[1].options()) },
  {
    way: "in a sandbox",
    async begin() {
      const emulator = await (await connect((await startWithQueue()).emulator.url)).sandbox();
      const service = serviceOf(emulator);
      const queue = service.getQueueClient("orders");
      await queue.create();
      return { emulator, service, queue };
    },
  },
];

describe.each(PLACES)("$way", ({ begin }) => {
  test.each(["fake", "real"])("a failing message is poisoned under %s timers", async (kind) => {
    const { emulator, service, queue } = await begin();
    await queue.sendMessage("order 42");
    const options = kind === "fake" ? fakeTimers() : {};
    poll(queue, poisonAfterFive(queue, service.getQueueClient("poison")), kind === "fake" ? 1000 : 20);
    const counts = await emulator.clock.run("10m", options);
    expect(counts).toMatchObject({ lapsed: 4, sent: 1, deleted: 1 });
    expect(await emulator.queue("poison").messages()).toMatchObject([{ text: "order 42" }]);
  });
});

describe("with fake timers", () => {
  test("a slow worker that never renews loses its lease", async () => {
    const { emulator, queue } = await startWithQueue();
    await queue.sendMessage("a");
    const options = fakeTimers();
    poll(queue, (message) => pause(100_000).then(() => removeFrom(queue)(message)));
    expect(await emulator.clock.run("2m", options)).toMatchObject({ lapsed: 1 });
    expect(await emulator.findings()).toMatchObject([{ kind: "late-delete" }]);
  });

  test("one that renews keeps it", async () => {
    const { emulator, queue } = await startWithQueue();
    await queue.sendMessage("a");
    const options = fakeTimers();
    poll(queue, async ({ messageId, popReceipt }) => {
      for (let renewals = 0; renewals < 5; renewals++) {
        await pause(29_000);
        ({ popReceipt } = await queue.updateMessage(messageId, popReceipt, undefined, 30));
      }
      await queue.deleteMessage(messageId, popReceipt);
    });
    expect(await emulator.clock.run("5m", options)).toMatchObject({ updated: 5, lapsed: 0, deleted: 1 });
    expect(await emulator.findings()).toEqual([]);
  });

  test("the SDK's own retries outlast an outage", async () => {
    const { emulator } = await startWithQueue();
    const { connectionString } = emulator;
    const queue = serviceOf({ connectionString, clientOptions: {} }).getQueueClient("orders");
    await emulator.faults.add({ error: "ServerBusy", during: "10s" });
    const options = fakeTimers();
    const sent = queue.sendMessage("a");
    expect(await emulator.clock.run("1m", options)).toMatchObject({ sent: 1 });
    await sent;
    expect((await emulator.requests({ refused: true })).length).toBeGreaterThan(1);
  });

  test("a worker that polls without a pause does not hold time up", async () => {
    const { emulator, service, queue } = await startWithQueue();
    await queue.sendMessage("a");
    const options = fakeTimers();
    poll(queue, poisonAfterFive(queue, service.getQueueClient("poison")), 0);
    expect(await emulator.clock.run("10m", options)).toMatchObject({ received: 5, deleted: 1 });
  });

  test("a week passes on both clocks, and a message on its sixth day is handled", async () => {
    const { emulator, queue } = await startWithQueue();
    await emulator.clock.freeze();
    await queue.sendMessage("a", { visibilityTimeout: 6 * 86_400 });
    const options = fakeTimers();
    const times = async () => [Date.now(), Date.parse((await emulator.clock.get()).now)];
    const before = await times();
    poll(queue, removeFrom(queue));
    expect(await emulator.clock.run("7d", options)).toMatchObject({ deleted: 1, lapsed: 0, expired: 0 });
    expect(await times()).toEqual(before.map((time) => time + 7 * 86_400_000));
    expect(await emulator.findings()).toEqual([]);
  });

  test("a reset ends the run, and the clock stays right", async () => {
    const { emulator, queue } = await startWithQueue();
    const options = fakeTimers();
    poll(queue, removeFrom(queue));
    setTimeout(() => void emulator.reset(), 60_000);
    await expect(emulator.clock.run("2m", options)).rejects.toThrow(/reset/);
    expect((await emulator.clock.get()).offsetMs).toBeLessThan(30_000);
  });

  test("wrong options are explained", async () => {
    const { clock } = (await startWithQueue()).emulator;
    await expect(clock.run("1s", { timers: jest })).rejects.toThrow(/useFakeTimers/);
    await expect(clock.run("1s", { timers: {} as never })).rejects.toThrow(/`jest` or .*`vi`/);
    await expect(clock.run("soon")).rejects.toThrow(/duration/);
    const options = fakeTimers();
    await expect(clock.run("soon", options)).rejects.toThrow(/duration/);
  });
});

test.each(["fake", "real"])("sqs-consumer reaches its dead-letter queue under %s timers", async (kind) => {
  const { emulator, sqs, url, create, send } = await startSqs();
  await create("dead");
  await create("jobs", { RedrivePolicy: redriveTo("dead", 3) });
  await send("jobs", "job 1");
  const options = kind === "fake" ? fakeTimers() : {};
  const handleMessage = jest.fn().mockRejectedValue(new Error("no"));
  const consumer = Consumer.create({ sqs, queueUrl: url("jobs"), handleMessage });
  consumer.on("error", () => {}).on("processing_error", () => {});
  consumer.start();
  afterThisTest(() => consumer.stop({ abort: true }));
  expect(await emulator.clock.run("10m", options)).toMatchObject({ received: 3, "dead-lettered": 1 });
  expect(await emulator.trace("job 1")).toMatchObject([{ queue: "dead" }]);
  expect(await emulator.findings()).toEqual([]);
});

describe("with real timers", () => {
  test("a queue that nobody reads is not waited for, however patient the run", async () => {
    const { emulator } = await startWithQueue();
    const messages = Array.from({ length: 5000 }, (_, index) => ({ text: "a", ttl: `${index + 60}s` }));
    await emulator.queue("orders").send(messages);
    expect(await emulator.clock.run("1d", { patience: "1h" })).toMatchObject({ expired: 5000 });
  });

  test("a reset ends the run", async () => {
    const { emulator, queue } = await startWithQueue();
    await queue.sendMessage("a");
    poll(queue, async ({ dequeueCount }) => dequeueCount === 2 && emulator.reset(), 20);
    await expect(emulator.clock.run("1d")).rejects.toThrow(/reset/);
    expect((await emulator.clock.get()).offsetMs).toBe(0);
  });
});

test("next() tells what is due and moves nothing", async () => {
  const { emulator, queue } = await startWithQueue();
  await emulator.clock.freeze();
  expect(await emulator.clock.next()).toBeUndefined();
  const { messageId } = await queue.sendMessage("a", { visibilityTimeout: 10 });
  expect(await emulator.clock.next()).toMatchObject({ type: "appeared", inMs: 10_000, messageId });
  expect(typesOf((await emulator.trace(messageId))[0])).toEqual(["sent"]);
});
