// A dequeue count includes deliveries that never arrived, so this worker can drop an order that it has not tried.
const assert = require("node:assert/strict");
const { consumeAzure, ORDER_42 } = require("./support");

const MAX_TRIES = 2;

async function buggy({ messageText, dequeueCount }, ship) {
  if (dequeueCount <= MAX_TRIES) await ship(messageText);
}

async function corrected({ messageText, dequeueCount }, ship) {
  try {
    await ship(messageText);
  } catch (error) {
    if (dequeueCount < MAX_TRIES) throw error;
  }
}

const scenario = (handle) => async (emulator) => {
  await emulator.seed(ORDER_42);
  const shipped = new Set();
  const ship = async (order) => shipped.add(order);
  emulator.startWorkers((worker) =>
    consumeAzure(worker, "orders", (message, remove) => handle(message, ship).then(remove)),
  );
  await emulator.settled();
  assert.deepEqual([...shipped], ["order 42"]);
};

module.exports = { buggy, corrected, scenario, effects: ["lost-reply", "lost-reply"] };
