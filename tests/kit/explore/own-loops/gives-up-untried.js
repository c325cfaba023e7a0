const assert = require("node:assert/strict");
const gallery = require("../../../../examples/gallery/gives-up-untried");
const { azureQueue, drain } = require("./support");

const scenario = (handle) => async (emulator) => {
  await emulator.seed({ queues: { orders: { messages: ["order 42"] } } });
  const orders = azureQueue(emulator, "orders");
  const shipped = new Set();
  await drain(emulator.queue("orders"), async () => {
    for (const message of (await orders.receiveMessages()).receivedMessageItems) {
      await handle(message, async (order) => shipped.add(order));
      await orders.deleteMessage(message.messageId, message.popReceipt);
    }
  });
  assert.deepEqual([...shipped], ["order 42"]);
};

module.exports = { ...gallery, scenario };
