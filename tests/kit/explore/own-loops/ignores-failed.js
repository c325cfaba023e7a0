const assert = require("node:assert/strict");
const gallery = require("../../../../examples/gallery/ignores-failed");
const { distinct, drain, sqsOf, textsIn } = require("./support");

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

module.exports = { ...gallery, scenario };
