// This worker guards its work but not its receive, so one outage ends it.
const assert = require("node:assert/strict");
const { azureQueue, idle, runUntilDrained } = require("./support");

async function buggy(orders, handle, signal) {
  while (!signal.aborted) {
    const reply = await orders.receiveMessages();
    for (const message of reply.receivedMessageItems) await handle(message).catch(idle);
    await idle();
  }
}

async function corrected(orders, handle, signal) {
  while (!signal.aborted) {
    const reply = await orders.receiveMessages().catch(() => ({ receivedMessageItems: [] }));
    for (const message of reply.receivedMessageItems) await handle(message).catch(idle);
    await idle();
  }
}

const scenario = (worker) => async (emulator) => {
  await emulator.seed({ queues: { orders: { messages: ["order 42"] } } });
  const orders = azureQueue(emulator, "orders");
  const shipped = new Set();
  const handle = async (message) => {
    shipped.add(message.messageText);
    await orders.deleteMessage(message.messageId, message.popReceipt);
  };
  await runUntilDrained(emulator.queue("orders"), (signal) => worker(orders, handle, signal));
  assert.deepEqual([...shipped], ["order 42"]);
};

module.exports = { buggy, corrected, scenario, effects: ["failed-call"] };
