// What the gallery's workers share: clients, and the loop around a handler.
const { setTimeout: sleep } = require("node:timers/promises");
const { SQS } = require("@aws-sdk/client-sqs");
const { QueueClient } = require("@azure/storage-queue");

const azureQueue = (worker, name) => new QueueClient(worker.connectionString, name, worker.clientOptions);

/** A client, and the URL of a queue by its name. */
function sqsOf({ sqs }) {
  return { sqs: new SQS(sqs.clientConfig), url: (name) => sqs.queue(name).url };
}

/** As in production, a poll that throws does not end the worker. `poll` resolves with whether it found anything. */
async function loop({ signal }, poll, pauseMs = 1) {
  while (!signal.aborted) if (!(await poll().catch(() => false))) await sleep(pauseMs);
}

/** Gives each message of an Azure queue to `handle`, with a function that deletes it. */
function consumeAzure(worker, name, handle, { pauseMs, ...options } = {}) {
  const queue = azureQueue(worker, name);
  const poll = async () => {
    const { receivedMessageItems: messages } = await queue.receiveMessages(options);
    for (const message of messages)
      await handle(message, () => queue.deleteMessage(message.messageId, message.popReceipt), queue);
    return messages.length > 0;
  };
  return loop(worker, poll, pauseMs);
}

/** The same for SQS. */
function consumeSqs(worker, name, handle) {
  const { sqs, url } = sqsOf(worker);
  return loop(worker, async () => {
    const { Messages = [] } = await sqs.receiveMessage({ QueueUrl: url(name), WaitTimeSeconds: 20 });
    for (const message of Messages) {
      const remove = () => sqs.deleteMessage({ QueueUrl: url(name), ReceiptHandle: message.ReceiptHandle });
      await handle(message, remove, { sqs, url });
    }
    return Messages.length > 0;
  });
}

const ORDER_42 = { queues: { orders: { messages: ["order 42"] } } };
const textsIn = async (queue) => (await queue.messages()).map(({ text }) => text);
const distinct = (texts) => [...new Set(texts)].sort();

module.exports = { azureQueue, sqsOf, loop, consumeAzure, consumeSqs, ORDER_42, sleep, textsIn, distinct };
