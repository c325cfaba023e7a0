// On Azure each renewal gives a new receipt. This worker deletes with the first, which works only while the job is quick.
const assert = require("node:assert/strict");
const { consumeAzure, ORDER_42 } = require("./support");

const buggy = (first) => first;
const corrected = (first, latest) => latest;

const scenario = (receiptFor) => async (emulator) => {
  await emulator.seed(ORDER_42);
  const shipped = new Set();
  const warehouse = { ship: async (order) => void shipped.add(order) };

  const start = (worker) =>
    consumeAzure(worker, "orders", async ({ messageId, popReceipt, messageText }, _, queue) => {
      let latest = Promise.resolve(popReceipt);
      const renew = (receipt) =>
        queue.updateMessage(messageId, receipt, undefined, 30).then(
          (reply) => reply.popReceipt,
          () => receipt,
        );
      const heartbeat = setInterval(() => (latest = latest.then(renew)), 20_000);
      await worker.step("ship", () => warehouse.ship(messageText)).finally(() => clearInterval(heartbeat));
      await queue.deleteMessage(messageId, receiptFor(popReceipt, await latest));
    });
  emulator.startWorkers(start);
  await emulator.settled();
  assert.deepEqual([...shipped], ["order 42"]);
  // The receipt of a renewal whose reply is lost cannot be known.
  const requests = await emulator.requests();
  if (requests.some(({ operation, outcome }) => operation === "UpdateMessage" && outcome !== "OK")) return;
  const [{ events }] = await emulator.trace("order 42");
  assert.ok(!events.some(({ reason }) => reason?.includes("stale")), "a delete came with a stale receipt");
};

module.exports = { buggy, corrected, scenario, effects: ["stall"] };
