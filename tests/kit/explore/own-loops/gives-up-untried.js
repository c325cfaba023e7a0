// A dequeue count includes deliveries that never arrived, so this worker can drop an order that it has not tried.
const assert = require("node:assert/strict");
const { azureQueue, drain } = require("./support");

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

module.exports = { buggy, corrected, scenario, effects: ["lost-reply", "lost-reply"] };
