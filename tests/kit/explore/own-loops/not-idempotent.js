// A queue delivers at least once, so this worker charges some orders twice.
const assert = require("node:assert/strict");
const { azureQueue, drain } = require("./support");

async function buggy(orders, charges) {
  for (const message of (await orders.receiveMessages()).receivedMessageItems) {
    charges.push(message.messageText);
    await orders.deleteMessage(message.messageId, message.popReceipt);
  }
}

async function corrected(orders, charges) {
  for (const message of (await orders.receiveMessages()).receivedMessageItems) {
    if (!charges.includes(message.messageText)) charges.push(message.messageText);
    await orders.deleteMessage(message.messageId, message.popReceipt);
  }
}

const scenario = (poll) => async (emulator) => {
  await emulator.seed({ queues: { orders: { messages: ["order 42"] } } });
  const orders = azureQueue(emulator, "orders");
  const charges = [];
  await drain(emulator.queue("orders"), () => poll(orders, charges));
  assert.equal(charges.length, 1, `order 42 was charged ${charges.length} times`);
};

module.exports = { buggy, corrected, scenario, effects: ["duplicate"] };
