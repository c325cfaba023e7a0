// This worker writes in batches and deletes afterwards, but when it is told to stop it deletes what it has not written.
const assert = require("node:assert/strict");
const { azureQueue, loop } = require("./support");

const buggy = ({ removeAll }) => removeAll();
const corrected = ({ flush }) => flush();

const scenario = (onShutdown) => async (emulator) => {
  await emulator.seed({ queues: { events: { messages: ["a", "b"] } } });
  const saved = new Set();
  emulator.startWorkers(async (worker) => {
    const events = azureQueue(worker, "events");
    const db = worker.watch("db", { saveAll: async (texts) => texts.forEach((text) => saved.add(text)) });
    const buffer = [];
    const removeAll = async () => {
      for (const { messageId, popReceipt } of buffer.splice(0))
        await events.deleteMessage(messageId, popReceipt);
    };
    const flush = async () => {
      if (buffer.length > 0) await db.saveAll(buffer.map(({ messageText }) => messageText));
      await removeAll();
    };
    await loop(worker, async () => {
      const { receivedMessageItems } = await events.receiveMessages({ numberOfMessages: 32 });
      if (receivedMessageItems.length === 0) return flush();
      return buffer.push(...receivedMessageItems);
    });
    await onShutdown({ flush, removeAll });
  });
  await emulator.settled();
  assert.deepEqual([...saved].sort(), ["a", "b"]);
};

module.exports = { buggy, corrected, scenario, effects: ["shutdown"] };
