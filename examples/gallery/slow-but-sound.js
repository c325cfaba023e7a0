// Correct workers whose pace an impatient search would take for a bug. They sleep on the global timers.
const assert = require("node:assert/strict");
const { azureQueue, ORDER_42 } = require("./support");

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

const scenarioWith =
  ({ pauseMs = 1, backOffMs = 1, workMs = 0 }) =>
  async (emulator) => {
    await emulator.seed(ORDER_42);
    const shipped = new Set();
    emulator.startWorkers(async (worker) => {
      const orders = azureQueue(worker, "orders");
      const handle = async ({ messageId, messageText, popReceipt }) => {
        let receipt = Promise.resolve(popReceipt);
        const renew = (latest) =>
          orders.updateMessage(messageId, latest, undefined, 2).then(
            (reply) => reply.popReceipt,
            () => latest,
          );
        const heartbeat = setInterval(() => (receipt = receipt.then(renew)), 1000);
        await worker
          .step("ship", () => sleep(workMs).then(() => void shipped.add(messageText)))
          .finally(() => clearInterval(heartbeat));
        await orders.deleteMessage(messageId, await receipt);
      };
      while (!worker.signal.aborted) {
        try {
          const [message] = (await orders.receiveMessages({ visibilityTimeout: 2 })).receivedMessageItems;
          await (message ? handle(message) : sleep(pauseMs));
        } catch {
          await sleep(backOffMs);
        }
      }
    });
    await emulator.settled();
    assert.deepEqual([...shipped], ["order 42"]);
  };

module.exports = {
  "polls-each-second": scenarioWith({ pauseMs: 1000 }),
  "backs-off-5s": scenarioWith({ backOffMs: 5000 }),
  "3s-with-heartbeat": scenarioWith({ workMs: 3000 }),
};
