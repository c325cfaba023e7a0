// Once the message is deleted, nothing brings it back if the work fails.
const assert = require("node:assert/strict");
const { distinct, drain, sqsOf, textsIn } = require("./support");

async function buggy({ sqs, url }, { Body, ReceiptHandle }) {
  await sqs.deleteMessage({ QueueUrl: url("orders"), ReceiptHandle });
  await sqs.sendMessage({ QueueUrl: url("shipments"), MessageBody: Body });
}

async function corrected({ sqs, url }, { Body, ReceiptHandle }) {
  await sqs.sendMessage({ QueueUrl: url("shipments"), MessageBody: Body });
  await sqs.deleteMessage({ QueueUrl: url("orders"), ReceiptHandle });
}

const scenario = (handle) => async (emulator) => {
  await emulator.seed({ sqs: { queues: { orders: { messages: ["order 42"] }, shipments: {} } } });
  const { sqs, url } = sqsOf(emulator);
  await drain(emulator.sqs.queue("orders"), async () => {
    const { Messages = [] } = await sqs.receiveMessage({ QueueUrl: url("orders") });
    for (const message of Messages) await handle({ sqs, url }, message);
  });
  assert.deepEqual(distinct(await textsIn(emulator.sqs.queue("shipments"))), ["order 42"]);
};

module.exports = { buggy, corrected, scenario, options: { sqs: true }, effects: ["failed-call"] };
