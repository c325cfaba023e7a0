// The charge and the note of it are two writes. After a crash between them, the order is charged again.
const assert = require("node:assert/strict");
const { consumeAzure, ORDER_42 } = require("./support");

async function buggy(order, db) {
  if (await db.isDone(order)) return;
  await db.charge(order);
  await db.markDone(order);
}

const corrected = (order, db) => db.chargeOnce(order);

function fakeDatabase() {
  const charges = [];
  const done = new Set();
  return {
    charges,
    isDone: async (order) => done.has(order),
    charge: async (order) => void charges.push(order),
    markDone: async (order) => void done.add(order),
    /** Stands for a transaction. */
    async chargeOnce(order) {
      if (!done.has(order)) charges.push(order);
      done.add(order);
    },
  };
}

const scenario = (handle) => async (emulator) => {
  await emulator.seed(ORDER_42);
  const db = fakeDatabase();
  emulator.startWorkers((worker) =>
    consumeAzure(worker, "orders", ({ messageText }, remove) =>
      handle(messageText, worker.watch("db", db)).then(remove),
    ),
  );
  await emulator.settled();
  assert.equal(db.charges.length, 1, `order 42 was charged ${db.charges.length} times`);
};

module.exports = { buggy, corrected, scenario, effects: ["crash"] };
