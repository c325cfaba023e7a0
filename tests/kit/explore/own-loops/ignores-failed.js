// A batch is answered with 200 even when some of its entries are in Failed[].
const assert = require("node:assert/strict");
const { distinct, drain, sqsOf, textsIn } = require("./support");

async function buggy(sqs, batch) {
  await sqs.sendMessageBatch(batch);
}

async function corrected(sqs, batch) {
  const { Failed = [] } = await sqs.sendMessageBatch(batch);
  if (Failed.length > 0) throw new Error("The order stays in its queue, to be tried again.");
}

const scenario = (send) => async (emulator) => {
  await emulator.seed({ sqs: { queues: { orders: { messages: ["book,lamp"] }, parcels: {} } } });
  const { sqs, url } = sqsOf(emulator);
  await drain(emulator.sqs.queue("orders"), async () => {
    const { Messages = [] } = await sqs.receiveMessage({ QueueUrl: url("orders") });
    for (const { Body, ReceiptHandle } of Messages) {
      const Entries = Body.split(",").map((item) => ({ Id: item, MessageBody: item }));
      await send(sqs, { QueueUrl: url("parcels"), Entries });
      await sqs.deleteMessage({ QueueUrl: url("orders"), ReceiptHandle });
    }
  });
  assert.deepEqual(distinct(await textsIn(emulator.sqs.queue("parcels"))), ["book", "lamp"]);
};

module.exports = { buggy, corrected, scenario, options: { sqs: true }, effects: ["partial-batch"] };
