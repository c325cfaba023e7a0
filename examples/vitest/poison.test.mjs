// Ten minutes of a worker's life, with its own timers and the queue's clock in step.
import { QueueClient } from "@azure/storage-queue";
import { test } from "queuestone/vitest";
import { expect, onTestFinished, vi } from "vitest";

/** Polls each second, and moves a message that has failed five times to the poison queue. */
async function work({ orders, poison, handle, signal }) {
  while (!signal.aborted) {
    const [message] = (await orders.receiveMessages({ visibilityTimeout: 30 })).receivedMessageItems;
    if (!message) {
      await new Promise((resolve) => setTimeout(resolve, 1000));
      continue;
    }
    try {
      await handle(message.messageText);
    } catch {
      if (message.dequeueCount < 5) continue;
      await poison.sendMessage(message.messageText);
    }
    await orders.deleteMessage(message.messageId, message.popReceipt);
  }
}

test("an order that keeps failing is poison after five tries", async ({ emulator }) => {
  await emulator.seed({ queues: { orders: { messages: ["order 42"] }, poison: {} } });
  const client = (name) => new QueueClient(emulator.connectionString, name, emulator.clientOptions);
  const handle = vi.fn().mockRejectedValue(new Error("out of stock"));
  const stop = new AbortController();

  vi.useFakeTimers();
  const working = work({ orders: client("orders"), poison: client("poison"), handle, signal: stop.signal });
  onTestFinished(async () => {
    stop.abort();
    await emulator.clock.run("1s", { timers: vi });
    await working;
    vi.useRealTimers();
  });
  await emulator.clock.run("10m", { timers: vi });

  expect(handle).toHaveBeenCalledTimes(5);
  expect(await emulator.queue("poison").messages()).toMatchObject([{ text: "order 42" }]);
  expect(await emulator.findings()).toEqual([]);
});
