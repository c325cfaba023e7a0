// A delete in `finally` also throws away the orders whose work has failed.
const assert = require("node:assert/strict");
const { consumeAzure, ORDER_42 } = require("./support");

const buggy = (work, remove) => work().finally(remove);
const corrected = (work, remove) => work().then(remove);

const scenario = (handle) => async (emulator) => {
  await emulator.seed(ORDER_42);
  const shipped = new Set();
  emulator.startWorkers((worker) =>
    consumeAzure(worker, "orders", ({ messageText }, remove) =>
      handle(() => worker.step("ship", () => void shipped.add(messageText)), remove),
    ),
  );
  await emulator.settled();
  assert.deepEqual([...shipped], ["order 42"]);
};

module.exports = { buggy, corrected, scenario, effects: ["failed-step"] };
