// Usage: node scripts/write-fixture.js CHECKOUT FOLDER. Has a built checkout write a data folder with one of
// everything, and notes beside it what a later release must find there. tests/store/formats.test.ts reads it.
const fs = require("node:fs");
const net = require("node:net");
const os = require("node:os");
const path = require("node:path");
const { SQS } = require("@aws-sdk/client-sqs");
const { QueueServiceClient } = require("@azure/storage-queue");

const [checkout, location] = process.argv.slice(2).map((name) => path.resolve(name));
const { startEmulator } = require(checkout);

async function writeAzure(emulator) {
  const service = QueueServiceClient.fromConnectionString(emulator.connectionString);
  const queue = service.getQueueClient("orders");
  const rule = { allowedOrigins: "*", allowedMethods: "GET", allowedHeaders: "", exposedHeaders: "" };
  await service.setProperties({ cors: [{ ...rule, maxAgeInSeconds: 5 }] });
  await queue.create({ metadata: { team: "shop" } });
  await queue.setAccessPolicy([{ id: "readers", accessPolicy: { permissions: "r" } }]);
  await queue.sendMessage("cleared");
  await queue.clearMessages();
  await queue.sendMessage("held");
  const [lease] = (await queue.receiveMessages({ visibilityTimeout: 600 })).receivedMessageItems;
  const sent = await queue.sendMessage("before");
  await queue.updateMessage(sent.messageId, sent.popReceipt, "updated <€>", 0);
  await queue.sendMessage("delayed", { visibilityTimeout: 300, messageTimeToLive: -1 });
  return { messageId: lease.messageId, popReceipt: lease.popReceipt };
}

async function writeSqs(emulator) {
  const sqs = new SQS({ ...emulator.sqs.clientConfig, region: "eu-west-1" });
  const create = async (QueueName, Attributes) => (await sqs.createQueue({ QueueName, Attributes })).QueueUrl;
  const deadLetterTargetArn = "arn:aws:sqs:eu-west-1:000000000000:dead";
  await create("dead");
  const work = await create("work", {
    RedrivePolicy: JSON.stringify({ deadLetterTargetArn, maxReceiveCount: 1 }),
  });
  for (const MessageBody of "abcde") await sqs.sendMessage({ QueueUrl: work, MessageBody });
  for (let round = 0; round < 2; round++)
    await sqs.receiveMessage({ QueueUrl: work, MaxNumberOfMessages: 10, VisibilityTimeout: 0 });
  await sqs.startMessageMoveTask({ SourceArn: deadLetterTargetArn, MaxNumberOfMessagesPerSecond: 2 });

  const QueueUrl = await create("jobs.fifo", { FifoQueue: "true" });
  const send = (id) =>
    sqs.sendMessage({
      QueueUrl,
      MessageBody: id,
      MessageGroupId: id[0],
      MessageDeduplicationId: id,
      MessageAttributes: { n: { DataType: "Number", StringValue: "1" } },
    });
  const { MessageId: deduplicatedId } = await send("a1");
  for (const id of ["a2", "b1"]) await send(id);
  const { Messages } = await sqs.receiveMessage({ QueueUrl, ReceiveRequestAttemptId: "attempt" });
  sqs.destroy();
  return { deduplicatedId, receiptHandle: Messages[0].ReceiptHandle };
}

/** In FOLDER-interrupted: the other protocols, stored and also in a seed that is still on the agenda. */
async function writeInterrupted(folder) {
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "fixture-"));
  const emulator = await startEmulator({ location: scratch, sqs: true, beanstalkd: true, ironmq: true });
  await emulator.clock.freeze();
  const seedOf = (name) => ({
    sqs: { queues: { [`${name}.fifo`]: { tags: { team: "shop" }, messages: [{ text: "a", group: "g" }] } } },
    beanstalkd: {
      queues: {
        [name]: {
          messages: [
            { text: "a", priority: 7, ttr: 9 },
            { text: "b", buried: true },
          ],
        },
      },
    },
    ironmq: {
      queues: { [name]: { settings: { message_timeout: 90 }, messages: [{ text: "a", delay: "1m" }] } },
    },
  });
  await emulator.seed(seedOf("done"));
  const copyOnce = () => fs.existsSync(folder) || fs.cpSync(scratch, folder, { recursive: true });
  await emulator.watch(copyOnce, { queue: "long", changes: true });
  await emulator.seed({ queues: { long: { messages: Array(2000).fill("x") } }, ...seedOf("due") });
  const { queues, ...others } = await emulator.export();
  await emulator.stop();
  fs.rmSync(scratch, { recursive: true });
  tidy(folder);
  noteExpected(folder, { long: queues.long.messages.length, others });
}

async function writeBeanstalkd({ beanstalkd: { port } }) {
  const socket = net.connect(port, "127.0.0.1");
  const put = (priority, delay, text) => `put ${priority} ${delay} 9 ${text.length}\r\n${text}`;
  const puts = [put(1, 0, "buried"), put(7, 0, "\x00\xff\r\n"), put(8, 60, "delayed")];
  socket.write(["use mail", ...puts, "watch mail", "reserve", "bury 1 3", "quit", ""].join("\r\n"), "latin1");
  await socket.toArray();
}

async function writeIronMq({ ironmq: { url, clientConfig } }) {
  const call = async (method, route, content) => {
    const response = await fetch(`${url}/3/projects/${clientConfig.project_id}/queues/tasks${route}`, {
      method,
      headers: { Authorization: `OAuth ${clientConfig.token}`, "Content-Type": "application/json" },
      body: JSON.stringify(content),
    });
    return response.json();
  };
  await call("PUT", "", { queue: { message_timeout: 90 } });
  await call("POST", "/messages", {
    messages: [{ body: "held" }, { body: "€" }, { body: "later", delay: 60 }],
  });
  return (await call("POST", "/reservations", { n: 1 })).messages[0];
}

/** In FOLDER-protocols: what clients of all four protocols have left, two in a table and two in the log. */
async function writeProtocols(folder) {
  const options = { location: folder, sqs: true, beanstalkd: true, ironmq: true };
  let emulator = await startEmulator(options);
  await emulator.clock.freeze();
  const lease = await writeAzure(emulator);
  await writeBeanstalkd(emulator);
  await emulator.stop();
  emulator = await startEmulator(options);
  const fifo = await writeSqs(emulator);
  const reservation = await writeIronMq(emulator);
  const exported = await emulator.export();
  await emulator.stop();
  tidy(folder);
  noteExpected(folder, { lease, fifo, reservation, exported });
}

function tidy(folder) {
  const leftovers = [".gitignore", "LOCK", "LOG", "LOG.old"].map((file) => `queuestone-data/${file}`);
  for (const name of [".gitignore", ...leftovers]) fs.rmSync(path.join(folder, name), { force: true });
}

function noteExpected(folder, expected) {
  fs.writeFileSync(path.join(folder, "expected.json"), `${JSON.stringify(expected, null, 2)}\n`);
}

async function main() {
  let emulator = await startEmulator({ location, sqs: true });
  const { now } = await emulator.clock.freeze();
  const lease = await writeAzure(emulator);
  // So that some of it is in a table, and some in the log.
  await emulator.stop();
  emulator = await startEmulator({ location, sqs: true });
  const fifo = await writeSqs(emulator);
  const messages = {};
  for (const { name } of await emulator.queues()) messages[name] = await emulator.queue(name).messages();
  await emulator.stop();
  tidy(location);
  noteExpected(location, { now, lease, fifo, messages });
  await writeInterrupted(`${location}-interrupted`);
  await writeProtocols(`${location}-protocols`);
}

main();
