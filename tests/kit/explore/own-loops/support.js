// What the gallery's workers share: clients, and the loop around one poll.
const { setTimeout: sleep } = require("node:timers/promises");
const { SQS } = require("@aws-sdk/client-sqs");
const { QueueClient } = require("@azure/storage-queue");

const azureQueue = (emulator, name) =>
  new QueueClient(emulator.connectionString, name, emulator.clientOptions);

/** A client, and the URL of a queue by its name. */
function sqsOf({ sqs }) {
  return { sqs: new SQS(sqs.clientConfig), url: (name) => sqs.queue(name).url };
}

/** Polls until the queue is empty. As in production, a poll that throws does not end the worker. */
function drain(queue, poll) {
  return runUntilDrained(queue, async (signal) => {
    while (!signal.aborted) await poll().then(idle, idle);
  });
}

/** Rejects at once if the worker does. */
async function runUntilDrained(queue, worker) {
  const stop = new AbortController();
  await Promise.all([worker(stop.signal), queue.waitUntilDrained().finally(() => stop.abort())]);
}

const idle = () => sleep(1);
const textsIn = async (queue) => (await queue.messages()).map(({ text }) => text);
const distinct = (texts) => [...new Set(texts)].sort();

module.exports = { azureQueue, sqsOf, drain, runUntilDrained, idle, textsIn, distinct };
