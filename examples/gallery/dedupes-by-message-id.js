// When the reply to a send is lost, the SDK sends again, and the twin has a message id of its own.
const assert = require("node:assert/strict");
const { azureQueue, drain } = require("./support");

const buggy = (message) => message.messageId;
const corrected = (message) => message.messageText;

const scenario = (keyOf) => async (emulator) => {
  await emulator.seed({ queues: ["orders"] });
  const orders = azureQueue(emulator, "orders");
  const place = () => orders.sendMessage("order 42");
  await place().catch(place).catch(place);

  const charges = new Map();
  await drain(emulator.queue("orders"), async () => {
    for (const message of (await orders.receiveMessages()).receivedMessageItems) {
      charges.set(keyOf(message), message.messageText);
      await orders.deleteMessage(message.messageId, message.popReceipt);
    }
  });
  assert.deepEqual([...charges.values()], ["order 42"]);
};

module.exports = { buggy, corrected, scenario, effects: ["lost-reply"] };
