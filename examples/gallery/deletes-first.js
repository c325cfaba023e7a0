// Once the message is deleted, nothing brings it back if the worker dies.
const assert = require("node:assert/strict");
const { consumeSqs, ORDER_42 } = require("./support");

async function buggy(order, remove, db) {
  await remove().catch(() => {});
  await saveWithRetries(order, db);
}

async function corrected(order, remove, db) {
  await saveWithRetries(order, db);
  await remove();
}

const saveWithRetries = (order, db) => db.save(order).catch(() => saveWithRetries(order, db));

const scenario = (handle) => async (emulator) => {
  await emulator.seed({ sqs: ORDER_42 });
  const saved = new Set();
  const db = { save: async (order) => void saved.add(order) };
  emulator.startWorkers((worker) =>
    consumeSqs(worker, "orders", ({ Body }, remove) => handle(Body, remove, worker.watch("db", db))),
  );
  await emulator.settled();
  assert.deepEqual([...saved], ["order 42"]);
};

module.exports = { buggy, corrected, scenario, options: { sqs: true }, effects: ["crash"] };
