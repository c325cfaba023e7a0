// A test for explored.test.ts, which passes unless the reply to its send is lost.
const assert = require("node:assert");
const { QueueClient } = require("@azure/storage-queue");

exports.options = {
  seed: { queues: { orders: { messages: ["seeded"] } } },
  ...JSON.parse(process.env.OPTIONS ?? "{}"),
};

exports.sendOnce = async (emulator, testName) => {
  assert.strictEqual(emulator.name, testName);
  await new QueueClient(emulator.connectionString, "orders", emulator.clientOptions).sendMessage("sent");
  const texts = (await emulator.queue("orders").messages()).map(({ text }) => text);
  assert.strictEqual(texts.join(), "seeded,sent");
};
