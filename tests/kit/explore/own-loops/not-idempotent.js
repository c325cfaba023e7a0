const assert = require("node:assert/strict");
const gallery = require("../../../../examples/gallery/not-idempotent");
const { azureQueue, drain } = require("./support");

const scenario = (charge) => async (emulator) => {
  await emulator.seed({ queues: { orders: { messages: ["order 42"] } } });
  const orders = azureQueue(emulator, "orders");
  const charges = [];
  await drain(emulator.queue("orders"), async () => {
    for (const message of (await orders.receiveMessages()).receivedMessageItems) {
      charge(message.messageText, charges);
      await orders.deleteMessage(message.messageId, message.popReceipt);
    }
  });
  assert.equal(charges.length, 1, `order 42 was charged ${charges.length} times`);
};

module.exports = { ...gallery, scenario };
