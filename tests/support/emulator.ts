import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { QueueServiceClient } from "@azure/storage-queue";
import { connect, type EmulatorOptions, startEmulator } from "../../src";

const cleanups: (() => unknown)[] = [];

afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

export function afterThisTest(cleanup: () => unknown) {
  cleanups.push(cleanup);
}

export function temporaryFolder() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "queuestone-test-"));
  afterThisTest(() => fs.rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export const STORES = [
  { store: "memory", options: (): EmulatorOptions => ({}) },
  { store: "disk", options: (): EmulatorOptions => ({ location: temporaryFolder() }) },
];

export function serviceOf({ connectionString, clientOptions }) {
  return QueueServiceClient.fromConnectionString(connectionString, clientOptions);
}

/** An emulator for one test, with SDK clients for it and for the queue "orders", which is not created. */
export async function start(options: EmulatorOptions = {}) {
  const log: string[] = [];
  const emulator = await startEmulator({ log: (level, line) => log.push(`${level} ${line}`), ...options });
  afterThisTest(() => emulator.stop());
  const service = serviceOf(emulator);
  return { emulator, service, queue: service.getQueueClient("orders"), log };
}

export async function startWithQueue(options: EmulatorOptions = {}) {
  const started = await start(options);
  await started.queue.create();
  return started;
}

export async function peekTexts(queue) {
  const { peekedMessageItems } = await queue.peekMessages({ numberOfMessages: 32 });
  return peekedMessageItems.map((message) => message.messageText);
}

export async function receiveOne(queue, visibilityTimeout = 30) {
  return (await queue.receiveMessages({ visibilityTimeout })).receivedMessageItems[0];
}

export async function countOf(queue) {
  return (await queue.getProperties()).approximateMessagesCount;
}

export async function queueNames(service, options = {}) {
  const names: string[] = [];
  for await (const { name } of service.listQueues(options)) names.push(name);
  return names;
}

/** For work that happens in the background in real time. */
export async function eventually(check: () => unknown, timeoutMs = 20_000) {
  for (const deadline = Date.now() + timeoutMs; ; await new Promise((resolve) => setTimeout(resolve, 20))) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** The two ways to the controls, which must behave alike. */
export const WAYS = [
  { way: "in process", begin: startWithQueue },
  {
    way: "over HTTP",
    async begin(options: EmulatorOptions = {}) {
      const started = await startWithQueue(options);
      return { ...started, emulator: await connect(started.emulator.url) };
    },
  },
];
