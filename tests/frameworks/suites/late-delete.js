const { QueueClient } = require("@azure/storage-queue");

const options = {
  sqs: true,
  seed: { queues: { orders: { messages: [...Array(12).fill("filler")] }, late: {} } },
};

/** Leaves a finding about the newest of more messages than are shown. */
async function deleteLate(emulator) {
  const queue = new QueueClient(emulator.connectionString, "late", emulator.clientOptions);
  await queue.sendMessage("order 42");
  const [message] = (await queue.receiveMessages()).receivedMessageItems;
  await emulator.clock.advance("1m");
  await queue.deleteMessage(message.messageId, message.popReceipt);
}

module.exports = { options, deleteLate };
