// Ways of writing a worker or a scenario that could mislead a search, or slow it down.
import { azureQueue, consumeAzure, loop, ORDER_42 } from "../../../examples/gallery/support";
import { explore } from "../../../src";
import { fakeTimers, pause } from "../workers/workers";

const timerOptions = { real: () => ({}), fake: fakeTimers };

describe.each(["real", "fake"] as const)("on %s timers", (kind) => {
  test("a crash does not cut short a step that runs beside it", async () => {
    const scenario = async (emulator) => {
      await emulator.seed({ queues: { orders: { messages: ["a", "b"] } } });
      const seen = new Set<string>();
      const charged: string[] = [];
      const chargeOnce = async (order: string) => {
        if (seen.has(order)) return;
        seen.add(order);
        await pause(2);
        charged.push(order);
      };
      emulator.startWorkers((worker) => {
        const orders = azureQueue(worker, "orders");
        const handle = async ({ messageText, messageId, popReceipt }) => {
          await worker.watch("charge", chargeOnce)(messageText);
          await orders.deleteMessage(messageId, popReceipt);
        };
        return loop(worker, async () => {
          const { receivedMessageItems } = await orders.receiveMessages({ numberOfMessages: 2 });
          await Promise.all(receivedMessageItems.map(handle));
        });
      });
      await emulator.settled();
      expect(charged.sort()).toEqual(["a", "b"]);
    };
    expect(await explore(scenario, { ...timerOptions[kind](), effects: ["crash"] })).toMatchObject({
      exhausted: true,
    });
  });

  test("the polls of an interval do not pile up while one is held", async () => {
    let polls = 0;
    const scenario = async (emulator) => {
      await emulator.seed(ORDER_42);
      emulator.startWorkers((worker) => {
        const orders = azureQueue(worker, "orders");
        const poll = async () => {
          polls++;
          for (const { messageId, popReceipt } of (await orders.receiveMessages()).receivedMessageItems) {
            await worker.step("work", () => pause(300));
            await orders.deleteMessage(messageId, popReceipt);
          }
        };
        const timer = setInterval(() => void poll(), 5);
        return () => clearInterval(timer);
      });
      await emulator.settled();
    };
    await explore(scenario, { ...timerOptions[kind](), maxFaults: 0 });
    expect(polls).toBeLessThan(20);
  });
});

test("a pause between polls takes no real time, even without fake timers", async () => {
  const scenario = async (emulator) => {
    await emulator.seed(ORDER_42);
    emulator.startWorkers((worker) =>
      consumeAzure(worker, "orders", (_, remove) => remove(), { pauseMs: 60_000 }),
    );
    await emulator.settled();
    expect((await emulator.queue("orders").counts()).total).toBe(0);
  };
  expect(await explore(scenario, { timeout: "5s" })).toMatchObject({ exhausted: true });
});

test("the same holds after it has left a message to come back", async () => {
  const scenario = async (emulator) => {
    await emulator.seed(ORDER_42);
    emulator.startWorkers((worker) => {
      const handle = ({ dequeueCount }, remove) => dequeueCount > 1 && remove();
      return consumeAzure(worker, "orders", handle, { pauseMs: 4000 });
    });
    await emulator.settled();
  };
  expect(await explore(scenario, { maxFaults: 0, timeout: "3s" })).toMatchObject({ exhausted: true });
});

test("the story says why a call was refused", async () => {
  const scenario = async (emulator) => {
    await emulator.seed(ORDER_42);
    const orders = azureQueue(emulator, "orders");
    const [{ messageId, popReceipt }] = (await orders.receiveMessages()).receivedMessageItems;
    await orders.updateMessage(messageId, popReceipt, undefined, 30);
    await orders.deleteMessage(messageId, popReceipt);
  };
  await expect(explore(scenario)).rejects.toThrow(/DeleteMessage .* failed: \w+\. The receipt is stale/);
});

test("the async methods of what a watched method returns are steps too", async () => {
  const scenario = async (emulator) => {
    await emulator.seed(ORDER_42);
    const db = { collection: () => ({ insert: async () => {} }) };
    emulator.startWorkers((worker) =>
      consumeAzure(worker, "orders", (_, remove) =>
        worker.watch("db", db).collection().insert().then(remove),
      ),
    );
    await emulator.settled();
  };
  expect((await explore(scenario, { maxFaults: 0 })).coverage.steps).toEqual(["db.collection.insert"]);
});

test("a scenario that ends at another point each time is told to wait for its workers", async () => {
  let runs = 0;
  const scenario = async (emulator) => {
    await emulator.seed(ORDER_42);
    const saved = new Promise((resolve) =>
      emulator.startWorkers((worker) =>
        consumeAzure(worker, "orders", (_, remove) => worker.step("save", () => resolve(0)).then(remove)),
      ),
    );
    await (runs++ === 0 ? saved : emulator.settled());
  };
  await expect(explore(scenario)).rejects.toThrow(/does not repeat.*wait for the workers to settle/s);
});

test("a hang after a crash points to a lock that the worker held", async () => {
  const scenario = async (emulator) => {
    await emulator.seed(ORDER_42);
    let lock = Promise.resolve();
    emulator.startWorkers((worker) =>
      consumeAzure(worker, "orders", (_, remove) => (lock = lock.then(remove))),
    );
    await emulator.settled();
  };
  await expect(
    explore(scenario, { replay: "azure:DeleteMessage:orders:1:crash", timeout: "2s" }),
  ).rejects.toThrow(/a lock in memory/);
});

test("a worker may write its buffer once that is old enough, several polls later", async () => {
  const scenario = async (emulator) => {
    await emulator.seed(ORDER_42);
    const saved: string[] = [];
    emulator.startWorkers((worker) => {
      const orders = azureQueue(worker, "orders");
      const buffer: string[] = [];
      let writeAt = Infinity;
      const poll = async () => {
        const [message] = (await orders.receiveMessages()).receivedMessageItems;
        if (Date.now() >= writeAt) saved.push(...buffer.splice(0));
        if (!message) return pause(10);
        await orders.deleteMessage(message.messageId, message.popReceipt);
        buffer.push(message.messageText);
        writeAt = Date.now() + 100;
      };
      return loop(worker, () => poll().then(() => true));
    });
    await emulator.settled();
    expect(saved).toEqual(["order 42"]);
  };
  expect(await explore(scenario, { ...fakeTimers(), maxFaults: 0 })).toMatchObject({
    exhausted: true,
  });
});
