const { QueueClient } = require("@azure/storage-queue");
const { startEmulator } = require("queuestone");

test("the package works in Jest with no configuration", async () => {
  const emulator = await startEmulator();
  const queue = new QueueClient(emulator.connectionString, "orders", emulator.clientOptions);
  await expect(queue.sendMessage("early")).rejects.toMatchObject({ code: "QueueNotFound" });
  await queue.create();
  await queue.sendMessage("hello");
  expect((await queue.receiveMessages()).receivedMessageItems).toMatchObject([{ messageText: "hello" }]);
  await emulator.stop();
});
