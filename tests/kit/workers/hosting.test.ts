// Workers outside the explorer.
import { QueueClient } from "@azure/storage-queue";
import {
  azureQueue,
  consumeAzure,
  consumeSqs,
  ORDER_42,
  sleep,
  textsIn,
} from "../../../examples/gallery/support";
import { start, WAYS } from "../../support/emulator";
import { poll, removeFrom } from "./workers";

describe.each(WAYS)("$way", ({ begin }) => {
  test("settled waits for a whole pipeline, and skips its delays", async () => {
    const { emulator } = await begin({ sqs: true });
    await emulator.seed({
      queues: { orders: { messages: ["a", { text: "b", delay: "1h" }] }, done: {} },
      sqs: { queues: ["parcels"] },
    });
    const forward = (worker) =>
      consumeSqs(worker, "parcels", ({ Body }, remove) =>
        azureQueue(worker, "done").sendMessage(Body).then(remove),
      );
    const pack = (worker) =>
      consumeAzure(worker, "orders", async ({ messageText }, remove) => {
        await worker.step("pack", () => sleep(5));
        await emulator.sqs.queue("parcels").send(messageText);
        await remove();
      });
    const groups = [
      emulator.startWorkers(forward, { name: "shipper" }),
      emulator.startWorkers(pack, { count: 2 }),
    ];
    await emulator.settled({ timeout: "20s" });
    expect(await textsIn(emulator.queue("done"))).toEqual(["a", "b"]);
    expect(await emulator.requests({ operation: "PutMessage" })).toMatchObject([
      { worker: "shipper 1" },
      { worker: "shipper 1" },
    ]);
    await Promise.all(groups.map((group) => group.stop()));
  });

  test("a crash is a finding, with the worker's name, and the message is tried again", async () => {
    const { emulator } = await begin();
    await emulator.seed(ORDER_42);
    const workers = emulator.startWorkers((worker) =>
      consumeAzure(worker, "orders", ({ dequeueCount }, remove) =>
        dequeueCount > 1 ? remove() : void Promise.reject(new Error("no database")),
      ),
    );
    await emulator.settled({ timeout: "20s" });
    await workers.stop();
    expect(await emulator.findings()).toMatchObject([
      {
        kind: "worker-crash",
        queue: "orders",
        count: 1,
        workers: ["worker 1"],
        advice: expect.stringContaining("no database"),
      },
    ]);
    expect((await emulator.trace("order 42"))[0].events.at(-1)).toMatchObject({
      type: "deleted",
      worker: "worker 1",
    });
  });
});

test("workers stop with the emulator, in each of the three ways", async () => {
  const { emulator } = await start({ sqs: true, seed: { sqs: { queues: ["orders"] } } });
  const stopped: string[] = [];
  emulator.startWorkers((worker) =>
    consumeSqs(worker, "orders", () => {}).then(() => stopped.push("signal")),
  );
  emulator.startWorkers(() => () => stopped.push("function"));
  emulator.startWorkers(() => ({ stop: () => sleep(1).then(() => stopped.push("object")) }));
  await emulator.settled();
  await emulator.stop();
  expect(stopped.sort()).toEqual(["function", "object", "signal"]);
});

test("a finding names the worker that was late, and clock.run goes at the workers' pace", async () => {
  const { emulator } = await start({
    seed: { queues: { orders: { messages: [{ text: "a", delay: "5m" }] } } },
  });
  emulator.startWorkers((worker) =>
    consumeAzure(worker, "orders", ({ messageId }, remove) =>
      emulator.queue("orders").endLease(messageId).then(remove),
    ),
  );
  expect(await emulator.clock.run("4m")).toMatchObject({ received: 0 });
  expect(await emulator.clock.run("2m")).toMatchObject({ received: 1, deleted: 1 });
  expect(await emulator.findings()).toMatchObject([{ kind: "late-delete", workers: ["worker 1"] }]);
});

test("a worker is known by its bearer token too", async () => {
  const { emulator } = await start({ oauth: true, seed: ORDER_42 });
  emulator.startWorkers(({ url, credential, clientOptions }) =>
    new QueueClient(`${url}/orders`, credential, clientOptions).sendMessage("a").then(() => {}),
  );
  await emulator.settled();
  expect(await emulator.requests()).toMatchObject([{ worker: "worker 1", outcome: "OK" }]);
});

test("settled also waits for a worker that the test runs itself, and not for one that never polls", async () => {
  const { emulator, queue } = await start({ seed: ORDER_42 });
  await expect(emulator.settled({ timeout: "100ms" })).rejects.toThrow("Nobody has polled");
  poll(queue, removeFrom(queue), 5);
  await emulator.settled();
  expect((await emulator.queue("orders").counts()).total).toBe(0);
});

test("settled fails if the workers have ended and left a message", async () => {
  const { emulator } = await start({ seed: ORDER_42 });
  emulator.startWorkers((worker) =>
    azureQueue(worker, "orders")
      .receiveMessages()
      .then(() => {}),
  );
  await expect(emulator.settled()).rejects.toThrow('"orders" holds 1 message');
});

test.each([
  [[undefined], "needs a function"],
  [[() => {}, { count: 0 }], '"count"'],
  [[() => {}, { cuont: 2 }], '"cuont"'],
])("startWorkers(%j) is refused", async (args, words) => {
  const { emulator } = await start();
  expect(() => emulator.startWorkers(...(args as [never]))).toThrow(words);
});

test("workers settle beside an interval that polls, or that does nothing", async () => {
  const { emulator } = await start({ seed: ORDER_42 });
  emulator.startWorkers((worker) => {
    const orders = azureQueue(worker, "orders");
    const poll = async () => {
      for (const { messageId, popReceipt } of (await orders.receiveMessages()).receivedMessageItems)
        await orders.deleteMessage(messageId, popReceipt);
    };
    const timers = [setInterval(() => void poll(), 20), setInterval(() => {}, 30)];
    return () => timers.forEach(clearInterval);
  });
  await emulator.settled();
  expect((await emulator.queue("orders").counts()).total).toBe(0);
});

test("an idle worker's long pause is not waited for", async () => {
  const { emulator } = await start({ seed: ORDER_42 });
  emulator.startWorkers((worker) => {
    void consumeAzure(worker, "orders", (_, remove) => remove(), { pauseMs: 5000 });
  });
  await emulator.settled();
  expect((await emulator.queue("orders").counts()).total).toBe(0);
});
