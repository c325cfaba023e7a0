// When the reply to a send is lost, the SDK sends again, and the twin has a message id of its own.
const assert = require("node:assert/strict");
const { azureQueue, consumeAzure } = require("./support");

const buggy = (message) => message.messageId;
const corrected = (message) => message.messageText;

const scenario = (keyOf) => async (emulator) => {
  await emulator.seed({ queues: ["orders"] });
  const place = () => azureQueue(emulator, "orders").sendMessage("order 42");
  await place().catch(place).catch(place);

  const charges = new Map();
  emulator.startWorkers((worker) =>
    consumeAzure(worker, "orders", async (message, remove) => {
      charges.set(keyOf(message), message.messageText);
      await remove();
    }),
  );
  await emulator.settled();
  assert.deepEqual([...charges.values()], ["order 42"]);
};

module.exports = { buggy, corrected, scenario, effects: ["lost-reply"] };
