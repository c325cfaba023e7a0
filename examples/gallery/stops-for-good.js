// This worker takes an outage for the end of its work. It leaves its loop, and its process lives on.
const assert = require("node:assert/strict");
const { azureQueue, ORDER_42, sleep } = require("./support");

const buggy = () => undefined;
const corrected = () => ({ receivedMessageItems: [] });

const scenario = (onError) => async (emulator) => {
  await emulator.seed(ORDER_42);
  const shipped = new Set();
  emulator.startWorkers(async (worker) => {
    const orders = azureQueue(worker, "orders");
    while (!worker.signal.aborted) {
      const reply = await orders.receiveMessages().catch(onError);
      if (!reply) return;
      for (const { messageText, messageId, popReceipt } of reply.receivedMessageItems) {
        shipped.add(messageText);
        await orders.deleteMessage(messageId, popReceipt).catch(() => {});
      }
      await sleep(1);
    }
  });
  await emulator.settled();
  assert.deepEqual([...shipped], ["order 42"]);
};

module.exports = { buggy, corrected, scenario, effects: ["failed-call"] };
