import assert from "node:assert/strict";
import { QueueClient } from "@azure/storage-queue";
import { startEmulator } from "queuestone";

const emulator = await startEmulator({ location: "data", oauth: true });
const queue = new QueueClient(`${emulator.url}/orders`, emulator.credential, emulator.clientOptions);
await queue.create();
await queue.sendMessage("hello");
assert.equal((await queue.receiveMessages()).receivedMessageItems[0].messageText, "hello");

await emulator.stop();

const plain = await startEmulator({ sqs: true, seed: { sqs: { queues: { orders: {} } } } });
const page = await (await fetch(new URL("/", plain.url), { headers: { accept: "text/html" } })).text();
const files = [...page.matchAll(/"(\/_dashboard\/.+?)"/g)].map(([, file]) => fetch(new URL(file, plain.url)));
assert.deepEqual(
  (await Promise.all(files)).map(({ status }) => status),
  [200, 200, 200],
);
await plain.stop();
console.log("The package works from an ES module.");
