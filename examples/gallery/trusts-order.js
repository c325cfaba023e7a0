// Only FIFO queues keep order, so an old status can overwrite a newer one.
const assert = require("node:assert/strict");
const { consumeAzure } = require("./support");

const buggy = (order, update) => update;
const corrected = (order, update) => (update.version > order.version ? update : order);

const scenario = (apply) => async (emulator) => {
  const messages = [{ json: { version: 1, status: "paid" } }, { json: { version: 2, status: "shipped" } }];
  await emulator.seed({ queues: { updates: { messages } } });
  let order = { version: 0, status: "new" };
  const handle = async ({ messageText }, remove) => {
    order = apply(order, JSON.parse(messageText));
    await remove();
  };
  emulator.startWorkers((worker) => consumeAzure(worker, "updates", handle, { numberOfMessages: 32 }));
  await emulator.settled();
  assert.equal(order.status, "shipped");
};

module.exports = { buggy, corrected, scenario, effects: ["reorder"] };
