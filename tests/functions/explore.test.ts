import { QueueClient } from "@azure/storage-queue";
import { explore } from "../../src";
import { afterThisTest } from "../support/emulator";
import { appWith, base64, onOrders, startFunctions, writeApp } from "./support";

const seed = (emulator, ...texts: string[]) =>
  emulator.seed({ queues: { orders: { messages: texts.map(base64) } } });
const FORWARD = onOrders(
  (order, context) => (context.log(`forwarding ${order}`), order),
  ({ output }) => ({ return: output.storageQueue({ queueName: "out" }) }),
);

test("an invocation and its output are steps, and the app's logs are in the story", async () => {
  const folder = appWith(FORWARD);
  const scenario = async (emulator) => {
    await seed(emulator, "a");
    emulator.startWorkers((worker) => startFunctions(folder, worker));
    await emulator.settled();
    expect((await emulator.queue("out").counts()).total).toBe(1);
  };
  const error = await explore(scenario, { effects: ["lost-result"] }).catch((error) => error);
  expect(error.replay).toBe("step:process.output:1:lost-result");
  expect(error.message).toMatch(
    /process\("a"\)\n.*logged: forwarding a\n.*process\.output\("out", "a"\) was done, and then threw/,
  );
});

test("what the app keeps in memory is lost in a crash, and is not carried from run to run", async () => {
  const folder = writeApp({
    "index.js": `const seen = require("./seen"), db = require("./db");
      require("@azure/functions").app.storageQueue("process", { queueName: "orders", async handler(order) {
        if (!seen.has(order)) await db.charge(order).finally(() => seen.add(order));
      } });`,
    "seen.js": "module.exports = new Set();",
    "db.js": 'throw new Error("the real database");',
  });
  const scenario = async (emulator) => {
    await seed(emulator, "a");
    const charge = jest.fn(async () => {});
    const db = { charge: async (order) => charge(order) };
    emulator.startWorkers((worker) =>
      startFunctions(folder, worker, { modules: { "db.js": worker.watch("db", db) } }),
    );
    await emulator.settled();
    expect(charge).toHaveBeenCalledTimes(1);
  };
  await expect(explore(scenario, { effects: ["crash"] })).rejects.toMatchObject({
    kind: "fault",
    replay: "azure:DeleteMessage:orders:1:crash",
  });
});

test("a race between two workers is found at a step inside an invocation", async () => {
  const folder = writeApp({
    "index.js": `const db = require("./db");
      require("@azure/functions").app.storageQueue("process", { queueName: "orders",
        handler: async () => db.write((await db.read()) + 1) });`,
    "db.js": "",
    "host.json": { extensions: { queues: { batchSize: 1 } } },
  });
  const scenario = async (emulator) => {
    await seed(emulator, "a", "b");
    let total = 0;
    const db = { read: async () => total, write: async (value) => void (total = value) };
    const start = (worker) =>
      startFunctions(folder, worker, { modules: { "db.js": worker.watch("db", db) } });
    emulator.startWorkers(start, { count: 2 });
    await emulator.settled();
    expect(total).toBe(2);
  };
  await expect(explore(scenario, { effects: ["overtake"] })).rejects.toMatchObject({
    replay: "step:db.write:1:overtake",
  });
});

test("two workers are cleared, and a client that a handler makes is its own worker's", async () => {
  const folder = appWith(
    onOrders(async (order) => {
      await new Promise((resolve) => setTimeout(resolve, 1));
      await new QueueClient(process.env.AzureWebJobsStorage, "out", {
        retryOptions: { maxTries: 1 },
      }).sendMessage(order);
    }),
    { "host.json": { extensions: { queues: { batchSize: 1 } } } },
  );
  const { exhausted } = await explore(
    async (emulator) => {
      await emulator.seed({ queues: ["out"] });
      await seed(emulator, "first", "second");
      emulator.startWorkers((worker) => startFunctions(folder, worker), { count: 2 });
      await emulator.settled();
      for (const text of ["first", "second"]) {
        const traces = await emulator.trace(text);
        const workersIn = (queue: string, type: string) =>
          traces
            .flatMap(({ events }) => events.filter((one) => one.queue === queue && one.type === type))
            .map(({ worker }) => worker);
        expect(workersIn("out", "sent")).not.toEqual([]);
        expect(workersIn("orders", "received")).toEqual(expect.arrayContaining(workersIn("out", "sent")));
      }
    },
    { maxFaults: 1 },
  );
  expect(exhausted).toBe(true);
});

test("with timers, a handler that sleeps past two renewals is cleared, and is run once if nothing is wrong", async () => {
  jest.useFakeTimers();
  afterThisTest(() => jest.useRealTimers());
  const folder = appWith(onOrders(() => new Promise((resolve) => setTimeout(resolve, 12 * 60_000))));
  const courses: string[] = [];
  const { exhausted } = await explore(
    async (emulator) => {
      await seed(emulator, "a");
      await startFunctions(folder, emulator);
      await emulator.settled();
      courses.push((await emulator.trace(base64("a")))[0].events.map(({ type }) => type).join());
    },
    { maxFaults: 1, timers: jest },
  );
  expect([exhausted, courses[0]]).toEqual([true, "sent,received,updated,updated,deleted"]);
});

test("an app that cannot load fails the search with the cause", async () => {
  const folder = writeApp({ "index.js": "" });
  const scenario = async (emulator) => {
    emulator.startWorkers((worker) => startFunctions(folder, worker));
    await emulator.settled();
  };
  await expect(explore(scenario)).rejects.toThrow("registered no function");
});

test("a sound app is cleared when the scenario invokes it", async () => {
  let orders: string[];
  const folder = appWith((library) => {
    const queue = library.output.storageQueue({ queueName: "orders" });
    library.app.post("checkout", {
      extraOutputs: [queue],
      handler: (_, context) => void context.extraOutputs.set(queue, "a"),
    });
    onOrders((order) => void orders.push(order))(library);
  });
  const scenario = async (emulator) => {
    orders = [];
    await seed(emulator);
    const app = await startFunctions(folder, emulator);
    await emulator.settled();
    const { status } = await app.invoke("checkout");
    await emulator.settled();
    if (status !== 500) expect(orders).toContain("a");
  };
  expect(
    await explore(scenario, { effects: ["crash", "shutdown", "failed-step"], maxFaults: 1 }),
  ).toMatchObject({ exhausted: true });
});

test("a fault in an appStart hook starts the app again", async () => {
  const folder = appWith((library) => {
    const queue = new QueueClient(process.env.AzureWebJobsStorage, "orders", {
      retryOptions: { maxTries: 1 },
    });
    library.app.hook.appStart(() => queue.sendMessage(base64("a")));
    FORWARD(library);
  });
  const scenario = async (emulator) => {
    await seed(emulator);
    await startFunctions(folder, emulator);
    await emulator.settled();
    expect((await emulator.queue("out").counts()).total).toBeGreaterThan(0);
  };
  const result = await explore(scenario, { effects: ["crash", "shutdown", "failed-call"], maxFaults: 1 });
  expect(result.exhausted).toBe(true);
});
