// Times the work that a test does through startWorkers and startFunctions, on few messages and on many.
const assert = require("node:assert/strict");
const path = require("node:path");
const { connect, startEmulator } = require("..");
const { startFunctions } = require("../dist/functions");
const { consumeAzure } = require("../examples/gallery/support");
const { urlOf } = require("./interfaces");
const { median } = require("./load");
const { startQueuestone } = require("./servers");

const SHOP = path.join(__dirname, "../examples/functions");
const SIZES = [
  { messages: 10, rounds: 5 },
  { messages: 2000, rounds: 1 },
];
const LIMIT = { timeout: "5m" };

const ordersOf = (count, more = () => ({})) =>
  Array.from({ length: count }, (_, index) => ({ json: { id: index + 1 }, base64: true, ...more(index) }));

async function runWorkers(emulator, messages, count) {
  const saved = new Set();
  const db = { save: async (order) => void saved.add(order) };
  const start = (worker) => {
    const { save } = worker.watch("db", db);
    return consumeAzure(worker, "orders", ({ messageText }, remove) => save(messageText).then(remove));
  };
  await emulator.seed({ queues: { orders: { messages } } });
  emulator.startWorkers(start, { count });
  await emulator.settled(LIMIT);
  assert.equal(saved.size, messages.length);
}

async function runShop(emulator, messages, queue) {
  await emulator.seed({ queues: { orders: { messages } } });
  await startFunctions(SHOP, emulator, { settings: { "AzureWebJobs.sendMail.Disabled": true } });
  await emulator.settled(LIMIT);
  assert.equal((await emulator.queue(queue).counts()).ready, messages.length);
}

const FEATURES = {
  "One worker, with a step for each message": (emulator, count) => runWorkers(emulator, ordersOf(count), 1),
  "32 workers": (emulator, count) => runWorkers(emulator, ordersOf(count), 32),
  "A Functions app, with an output for each": (emulator, count) =>
    runShop(emulator, ordersOf(count), "mails"),
  "The same, with five failures each": (emulator, count) =>
    runShop(
      emulator,
      ordersOf(count, () => ({ json: {} })),
      "orders-poison",
    ),
};

async function timeFeature(run, open, { messages, rounds }) {
  const times = [];
  for (let round = 0; round < rounds; round++) {
    const emulator = await open();
    const startedAt = performance.now();
    await run(emulator, messages);
    times.push(performance.now() - startedAt);
    await emulator.stop();
  }
  return median(times);
}

/** A header, and for each feature its name and each interface's times at the two sizes. */
async function timeWorkers() {
  const server = await startQueuestone({ flags: ["--in-memory"] });
  const remote = await connect(urlOf(server));
  const interfaces = { Library: () => startEmulator(), "A sandbox over HTTP": () => remote.sandbox() };
  const rows = [];
  for (const [name, run] of Object.entries(FEATURES)) {
    const columns = [];
    for (const open of Object.values(interfaces))
      columns.push([await timeFeature(run, open, SIZES[0]), await timeFeature(run, open, SIZES[1])]);
    rows.push([name, ...columns]);
  }
  await server.stop();
  return { header: ["Feature", ...Object.keys(interfaces)], rows };
}

module.exports = { timeWorkers };
