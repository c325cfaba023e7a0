// One search for bench/explorer.js: node search.js azure|aws|functions
const assert = require("node:assert/strict");
const path = require("node:path");
const { explore } = require("queuestone");
const { startFunctions } = require("queuestone/functions");
const { consumeAzure, consumeSqs } = require("../../examples/gallery/support");

const ORDERS = ["order 1", "order 2"];
const queuesWith = (messages) => ({ queues: { orders: { messages } } });

const scenario = (seed, start) => async (emulator) => {
  await emulator.seed(seed);
  const saved = new Set();
  emulator.startWorkers((worker) =>
    start(worker, worker.watch("db", { save: async (key) => void saved.add(key) })),
  );
  await emulator.settled();
  assert.equal(saved.size, ORDERS.length);
};

const pollAzure = (worker, db) =>
  consumeAzure(worker, "orders", ({ messageText }, remove) => db.save(messageText).then(remove));
const pollSqs = (worker, db) =>
  consumeSqs(worker, "orders", ({ Body }, remove) => db.save(Body).then(remove));
const runApp = (worker, db) =>
  startFunctions(path.join(__dirname, "../../examples/functions"), worker, {
    main: "src/{corrected/confirm-order,functions/send-mail}.js",
    modules: { "src/mailer.js": { send: (key) => db.save(key) } },
  });

const SEARCHES = {
  azure: [scenario(queuesWith(ORDERS), pollAzure)],
  aws: [scenario({ sqs: queuesWith(ORDERS) }, pollSqs), { sqs: true }],
  functions: [
    scenario(queuesWith(ORDERS.map((id) => btoa(JSON.stringify({ id })))), runApp),
    { maxFaults: 1 },
  ],
};

async function main(name) {
  const [startedAt, before] = [performance.now(), process.cpuUsage()];
  const { runs, exhausted } = await explore(...SEARCHES[name]);
  const { user, system } = process.cpuUsage(before);
  const seconds = (performance.now() - startedAt) / 1000;
  console.log(JSON.stringify({ runs, exhausted, seconds, cpuSeconds: (user + system) / 1e6 }));
}

main(process.argv[2]);
