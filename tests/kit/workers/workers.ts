import type { QueueClient } from "@azure/storage-queue";
import { afterThisTest, receiveOne } from "../../support/emulator";

/** On the global timers, which a test may have faked. */
export const pause = (durationMs: number) => new Promise((resolve) => setTimeout(resolve, durationMs));
export const typesOf = ({ events }) => events.map(({ type }) => type);

export function fakeTimers() {
  jest.useFakeTimers();
  afterThisTest(() => jest.useRealTimers());
  return { timers: jest };
}

/** Hands each message to `handle`, and pauses after an empty poll. Returns the errors that it meets. */
export function poll(queue: QueueClient, handle: (message) => Promise<unknown>, pauseMs = 1000) {
  const errors: unknown[] = [];
  let isStopped = false;
  afterThisTest(() => (isStopped = true));
  void (async () => {
    while (!isStopped) {
      try {
        const message = await receiveOne(queue);
        if (message) await handle(message);
        else if (pauseMs > 0) await pause(pauseMs);
      } catch (error) {
        errors.push(error);
      }
    }
  })();
  return errors;
}

export const removeFrom = (queue: QueueClient) => (message) =>
  queue.deleteMessage(message.messageId, message.popReceipt);

/** Fails each message, and after the fifth time moves it. */
export const poisonAfterFive = (queue: QueueClient, poison: QueueClient) => async (message) => {
  if (message.dequeueCount < 5) return;
  await poison.createIfNotExists();
  await poison.sendMessage(message.messageText);
  await removeFrom(queue)(message);
};
