// Two workers both see that a customer has no account, and both open one.
const assert = require("node:assert/strict");
const { consumeAzure } = require("./support");

async function buggy(customer, db) {
  if (!(await db.has(customer))) await db.open(customer);
}

const corrected = (customer, db) => db.openIfAbsent(customer);

const scenario = (handle) => async (emulator) => {
  await emulator.seed({ queues: { orders: { messages: ["ada: book", "ada: lamp"] } } });
  const accounts = [];
  const db = {
    has: async (customer) => accounts.includes(customer),
    open: async (customer) => void accounts.push(customer),
    openIfAbsent: async (customer) => void (accounts.includes(customer) || accounts.push(customer)),
  };
  const start = (worker) =>
    consumeAzure(worker, "orders", ({ messageText }, remove) =>
      handle(messageText.split(":")[0], worker.watch("db", db)).then(remove),
    );
  emulator.startWorkers(start, { count: 2 });
  await emulator.settled();
  assert.deepEqual(accounts, ["ada"]);
};

module.exports = { buggy, corrected, scenario, effects: ["overtake"] };
