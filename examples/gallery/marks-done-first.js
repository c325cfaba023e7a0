// If the work fails after the order is marked as done, its next delivery is taken for a duplicate.
const assert = require("node:assert/strict");
const { azureQueue, distinct, drain, textsIn } = require("./support");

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
  const orders = azureQueue(emulator, "orders");
  const shipments = azureQueue(emulator, "shipments");
  const done = new Set();
  await drain(emulator.queue("orders"), async () => {
    for (const message of (await orders.receiveMessages()).receivedMessageItems) {
      await handle(message.messageText, done, shipments);
      await orders.deleteMessage(message.messageId, message.popReceipt);
    }
  });
  assert.deepEqual(distinct(await textsIn(emulator.queue("shipments"))), ["order 42"]);
};

module.exports = { buggy, corrected, scenario, effects: ["failed-call"] };
