// A worker for explore.test.ts. It makes a file for each message of "jobs", in the ways that its arguments name.
const fs = require("node:fs");
const path = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");
const { QueueClient } = require("@azure/storage-queue");

const is = (way) => process.argv.includes(way);
const queue = new QueueClient(process.env.AZURE_STORAGE_CONNECTION_STRING, "jobs", {
  retryOptions: { retryDelayInMs: 1, maxRetryDelayInMs: 1 },
});
const write = (text) =>
  fs.writeFileSync(path.join(process.env.QUEUESTONE_RUN_DIR, text), "", { flag: is("once") ? "wx" : "w" });

let isStopping = false;
if (is("buffers") && !is("flushes-later")) process.on("SIGTERM", () => (isStopping = true));

const buffer = [];
if (is("flushes-later"))
  process.on("SIGTERM", () => sleep(600).then(() => (buffer.forEach(write), process.exit())));

async function main() {
  while (!isStopping) {
    const [message] = (await queue.receiveMessages()).receivedMessageItems;
    if (!message) {
      if (!is("flushes-later")) buffer.splice(0).forEach(write);
      if (is("exits")) return;
      await sleep(5);
      continue;
    }
    const { messageId, popReceipt, messageText } = message;
    console.log(`got ${messageText}`);
    if (is("buffers")) buffer.push(messageText);
    else if (!is("deletes-first")) write(messageText);
    await queue.deleteMessage(messageId, popReceipt);
    if (is("deletes-first")) write(messageText);
  }
  await sleep(200);
  if (is("flushes")) buffer.forEach(write);
}

void main();
