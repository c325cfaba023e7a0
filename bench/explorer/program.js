// The worker that bench/explorer.js gives to `queuestone explore --worker`. Its database is a file for each order.
const fs = require("node:fs");
const path = require("node:path");
const { QueueClient } = require("@azure/storage-queue");

const { AZURE_STORAGE_CONNECTION_STRING, QUEUESTONE_RUN_DIR } = process.env;
const queue = new QueueClient(AZURE_STORAGE_CONNECTION_STRING, "orders", {
  retryOptions: { retryDelayInMs: 1, maxRetryDelayInMs: 1 },
});

async function poll() {
  for (const message of (await queue.receiveMessages()).receivedMessageItems) {
    fs.writeFileSync(path.join(QUEUESTONE_RUN_DIR, message.messageText), "");
    await queue.deleteMessage(message.messageId, message.popReceipt);
  }
}

// After an error, the message comes back when its lease ends.
const pollAgain = () => setTimeout(() => poll().then(pollAgain, pollAgain), 1);
pollAgain();
