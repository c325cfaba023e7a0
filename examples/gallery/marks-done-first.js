// If the work fails after the order is marked as done, its next delivery is taken for a duplicate.
const assert = require("node:assert/strict");
const { azureQueue, consumeAzure, distinct, textsIn } = require("./support");

async function buggy(order, done, shipments) {
  if (done.has(order)) return;
  done.add(order);
  await shipments.sendMessage(order);
}

async function corrected(order, done, shipments) {
  if (done.has(order)) return;
  await shipments.sendMessage(order);
  done.add(order);
}

const scenario = (handle) => async (emulator) => {
  await emulator.seed({ queues: { orders: { messages: ["order 42"] }, shipments: {} } });
  const done = new Set();
  emulator.startWorkers((worker) => {
    const shipments = azureQueue(worker, "shipments");
    return consumeAzure(worker, "orders", ({ messageText }, remove) =>
      handle(messageText, done, shipments).then(remove),
    );
  });
  await emulator.settled();
  assert.deepEqual(distinct(await textsIn(emulator.queue("shipments"))), ["order 42"]);
};

module.exports = { buggy, corrected, scenario, effects: ["failed-call"] };
