import assert from "node:assert/strict";
import { QueueClient } from "@azure/storage-queue";
import { startEmulator } from "queuestone";

const emulator = await startEmulator({ location: "data", oauth: true });
const queue = new QueueClient(`${emulator.url}/orders`, emulator.credential, emulator.clientOptions);
await queue.create();
await queue.sendMessage("hello");
assert.equal((await queue.receiveMessages()).receivedMessageItems[0].messageText, "hello");
await emulator.stop();
console.log("The package works from an ES module.");
