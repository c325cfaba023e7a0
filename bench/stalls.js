// How long each large operation keeps another client waiting.
const { connect } = require("..");
const { AzureClient } = require("./azure-client");
const { startQueuestone } = require("./servers");
const { SqsClient } = require("./sqs-client");

const MAX_PROBES = 1_000_000;

async function fill(queue, count, message = "x") {
  for (let sent = 0; sent < count; sent += 10_000) await queue.send(Array(10_000).fill(message));
}

/** Resolves once the change has reached every message. */
async function changeAttributes(emulator, queue, attributes) {
  const client = new SqsClient(new URL(emulator.sqs.url).port);
  await client.setAttributes(queue.name, attributes).finally(() => client.close());
  await queue.counts();
}

const manyQueues = (length = 10_000) => ({ queues: Array.from({ length }, (_, index) => `queue-${index}`) });

/** Each prepares, and returns the operation. */
const OPERATIONS = {
  async "a clock advance over 500,000 expiries"(emulator) {
    await fill(emulator.queue("large"), 500_000, { text: "x", ttl: "1h" });
    return () => emulator.clock.advance("2h");
  },
  async "a shorter retention on 100,000"(emulator) {
    const queue = emulator.sqs.queue("aged");
    await queue.create();
    await fill(queue, 100_000, { text: "x", age: "1h" });
    return () => changeAttributes(emulator, queue, { MessageRetentionPeriod: "60" });
  },
  async "an export of 100,000"(emulator) {
    await fill(emulator.queue("large"), 100_000);
    return () => emulator.export();
  },
  async "an export of 1,000,000"(emulator) {
    await fill(emulator.queue("large"), 1_000_000);
    return () => emulator.export();
  },
  async "an export of 20,000 queues"(emulator) {
    await emulator.seed(manyQueues(20_000));
    return () => emulator.export();
  },
  async "a move of 1,000,000"(emulator) {
    await emulator.seed({ queues: ["target"] });
    await fill(emulator.queue("large"), 1_000_000);
    return () => emulator.queue("large").moveTo("target");
  },
  async "a trace among 100,000"(emulator) {
    await fill(emulator.queue("large"), 100_000);
    return () => emulator.trace("order 44");
  },
  "a seed of 10,000 queues": (emulator) => () => emulator.seed(manyQueues()),
  async "a reset of 10,000 queues"(emulator) {
    const sandbox = await emulator.sandbox();
    await sandbox.seed(manyQueues());
    return () => sandbox.reset();
  },
  async "a new delay on 100,000 in a FIFO queue"(emulator) {
    const queue = emulator.sqs.queue("late.fifo");
    await queue.create();
    await fill(queue, 100_000, { text: "x", group: "g" });
    return () => changeAttributes(emulator, queue, { DelaySeconds: "900" });
  },
  "sends that fill a queue to 2,200,000": (emulator) => () => fill(emulator.queue("large"), 2_200_000),
  "one control send of 400,000": (emulator) => () => emulator.queue("large").send(Array(400_000).fill("x")),
};

/** The longest that a poll of another queue took, in milliseconds. */
async function stallDuring(prepare) {
  const server = await startQueuestone({ flags: ["--sqs-port", "0"] });
  const emulator = await connect(`http://127.0.0.1:${server.ports[0]}`);
  await emulator.seed({ queues: ["large", "other"] });
  const operate = await prepare(emulator);
  const client = new AzureClient(server.ports[0]);
  await client.get("other", 1);
  let isDone = false;
  const operating = operate().finally(() => (isDone = true));
  let longestMs = 0;
  for (let probes = 0; !isDone && probes < MAX_PROBES; probes++) {
    const sentAt = performance.now();
    await client.get("other", 1);
    longestMs = Math.max(longestMs, performance.now() - sentAt);
  }
  await operating;
  client.close();
  await server.stop();
  return longestMs;
}

module.exports = { OPERATIONS, stallDuring };
