// Only FIFO queues keep order, so an old status can overwrite a newer one.
const assert = require("node:assert/strict");
const { azureQueue, drain } = require("./support");

const buggy = (order, update) => update;
const corrected = (order, update) => (update.version > order.version ? update : order);

const scenario = (apply) => async (emulator) => {
  const messages = [{ json: { version: 1, status: "paid" } }, { json: { version: 2, status: "shipped" } }];
  await emulator.seed({ queues: { updates: { messages } } });
  const updates = azureQueue(emulator, "updates");
  let order = { version: 0, status: "new" };
  await drain(emulator.queue("updates"), async () => {
    for (const message of (await updates.receiveMessages({ numberOfMessages: 32 })).receivedMessageItems) {
      order = apply(order, JSON.parse(message.messageText));
      await updates.deleteMessage(message.messageId, message.popReceipt);
    }
  });
  assert.equal(order.status, "shipped");
};

module.exports = { buggy, corrected, scenario, effects: ["reorder"] };
