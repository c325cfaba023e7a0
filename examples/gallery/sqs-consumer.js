// sqs-consumer deletes each message that its handler returns, so a handler that swallows an error loses the order.
const assert = require("node:assert/strict");
const { Consumer } = require("sqs-consumer");
const { ORDER_42, sqsOf } = require("./support");

const buggy = (message, db) =>
  db.save(message.Body).then(
    () => message,
    () => message,
  );
const corrected = (message, db) => db.save(message.Body).then(() => message);

const scenario = (handle) => async (emulator) => {
  await emulator.seed({ sqs: ORDER_42 });
  const saved = new Set();
  emulator.startWorkers((worker) => {
    const { sqs, url } = sqsOf(worker);
    const db = worker.watch("db", { save: async (order) => void saved.add(order) });
    const consumer = Consumer.create({
      sqs,
      queueUrl: url("orders"),
      handleMessage: (message) => handle(message, db),
      visibilityTimeout: 30,
      heartbeatInterval: 10,
      authenticationErrorTimeout: 1,
    });
    consumer.on("error", () => {}).start();
    return consumer;
  });
  await emulator.settled();
  assert.deepEqual([...saved], ["order 42"]);
};

module.exports = { buggy, corrected, scenario, options: { sqs: true }, effects: ["failed-step"] };
