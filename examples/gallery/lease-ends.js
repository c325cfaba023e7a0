// A lease is no lock. When it ends in the middle of a handler, the old holder still writes, over newer work.
const assert = require("node:assert/strict");
const { consumeSqs } = require("./support");

const buggy = (update, db) => db.set(update);
const corrected = (update, db) => db.setIfNewer(update);

const scenario = (apply) => async (emulator) => {
  const messages = [1, 2].map((version) => ({ json: { version }, group: "order-42" }));
  await emulator.seed({ sqs: { queues: { "updates.fifo": { messages } } } });
  let stored = { version: 0 };
  const db = {
    set: async (update) => void (stored = update),
    setIfNewer: async (update) => void (stored = update.version > stored.version ? update : stored),
  };
  const start = (worker) =>
    consumeSqs(worker, "updates.fifo", ({ Body }, remove) =>
      apply(JSON.parse(Body), worker.watch("db", db)).then(remove),
    );
  emulator.startWorkers(start, { count: 2 });
  await emulator.settled();
  assert.equal(stored.version, 2);
};

module.exports = { buggy, corrected, scenario, options: { sqs: true }, effects: ["stall"] };
