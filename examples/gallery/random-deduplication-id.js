// FIFO drops a repeat only if it has the same id, and a redelivery after a failed delete draws a new one.
const assert = require("node:assert/strict");
const { randomUUID } = require("node:crypto");
const { consumeSqs, textsIn } = require("./support");

const buggy = () => randomUUID();
const corrected = (message) => message.MessageId;

const scenario = (idFor) => async (emulator) => {
  const messages = [{ text: "order 42", group: "ada" }];
  await emulator.seed({ sqs: { queues: { "orders.fifo": { messages }, "charges.fifo": {} } } });
  emulator.startWorkers((worker) =>
    consumeSqs(worker, "orders.fifo", async (message, remove, { sqs, url }) => {
      await sqs.sendMessage({
        QueueUrl: url("charges.fifo"),
        MessageBody: message.Body,
        MessageGroupId: "ada",
        MessageDeduplicationId: idFor(message),
      });
      await remove();
    }),
  );
  await emulator.settled();
  assert.deepEqual(await textsIn(emulator.sqs.queue("charges.fifo")), ["order 42"]);
};

module.exports = { buggy, corrected, scenario, options: { sqs: true }, effects: ["failed-call"] };
