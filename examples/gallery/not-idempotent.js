// A queue delivers at least once, so this worker charges some orders twice.
const assert = require("node:assert/strict");
const { consumeAzure, ORDER_42 } = require("./support");

const buggy = (order, charges) => charges.push(order);
const corrected = (order, charges) => charges.includes(order) || charges.push(order);

const scenario = (charge) => async (emulator) => {
  await emulator.seed(ORDER_42);
  const charges = [];
  emulator.startWorkers((worker) =>
    consumeAzure(worker, "orders", async ({ messageText }, remove) => {
      charge(messageText, charges);
      await remove();
    }),
  );
  await emulator.settled();
  assert.equal(charges.length, 1, `order 42 was charged ${charges.length} times`);
};

module.exports = { buggy, corrected, scenario, effects: ["duplicate"] };
