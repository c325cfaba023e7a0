import { receiveOne, startWithQueue, WAYS } from "../../support/emulator";
import { startSqs } from "../../support/sqs";
import { fakeTimers, poll, removeFrom } from "./workers";

test.each([
  ["late-renewal", (queue, { messageId, popReceipt }) => queue.updateMessage(messageId, popReceipt, "b", 30)],
  ["late-delete", (queue, message) => removeFrom(queue)(message)],
])("%s, when another worker has the message", async (kind, attempt) => {
  const { emulator, queue } = await startWithQueue();
  const { messageId } = await queue.sendMessage("a");
  const message = await receiveOne(queue);
  await emulator.clock.advance("31s");
  await receiveOne(queue);
  await expect(attempt(queue, message)).rejects.toThrow();
  expect(await emulator.findings()).toMatchObject([{ kind, queue: "orders", messageIds: [messageId] }]);
});

test("endless-redelivery", async () => {
  const { emulator, queue } = await startWithQueue();
  await queue.sendMessage("a");
  const options = fakeTimers();
  poll(queue, async () => {}, 5000);
  await emulator.clock.run("2m", options);
  expect(await emulator.findings()).toEqual([]);
  await emulator.clock.run("5m", options);
  expect(await emulator.findings()).toMatchObject([{ kind: "endless-redelivery", count: 1 }]);
});

test("expired-unprocessed counts every message and lists the first hundred", async () => {
  const { emulator } = await startWithQueue();
  await emulator.queue("orders").send(Array.from({ length: 101 }, () => "a"));
  await emulator.clock.advance("8d");
  expect(await emulator.findings()).toMatchObject([
    { kind: "expired-unprocessed", count: 101, messageIds: { length: 100 } },
  ]);
});

test("empty-polling is found although a run skips idle time", async () => {
  const { emulator, queue } = await startWithQueue();
  const options = fakeTimers();
  poll(queue, removeFrom(queue), 100);
  await emulator.clock.run("5m", options);
  expect(await emulator.findings()).toMatchObject([{ kind: "empty-polling" }]);
});

test.each([
  { duplicate: true },
  { operation: "DeleteMessage", dropResponse: true, attempts: 1 },
  { operation: "GetMessages", dropResponse: true, attempts: 1 },
])("a sound worker has none under %j", async (rule) => {
  const { emulator, queue } = await startWithQueue();
  await emulator.queue("orders").send(["a", "b"]);
  await emulator.faults.add(rule);
  const options = fakeTimers();
  poll(queue, removeFrom(queue));
  expect(await emulator.clock.run("2m", options)).toMatchObject({ deleted: 2 });
  expect(await emulator.findings()).toEqual([]);
});

test("nor have two SQS workers that are given the same message", async () => {
  const { emulator, create, send, receive, remove } = await startSqs();
  await create("jobs");
  await send("jobs", "a");
  await emulator.faults.add({ duplicate: true });
  const messages = [...(await receive("jobs")), ...(await receive("jobs"))];
  for (const message of messages) await remove("jobs", message);
  expect([messages.length, await emulator.findings()]).toEqual([2, []]);
});

test.each([
  [2, 0],
  [2, 500],
  [5, 200],
  [12, 0],
])("nor have %d replicas that each poll once a second, %d ms after each other", async (count, offsetMs) => {
  const { emulator, queue } = await startWithQueue();
  const options = fakeTimers();
  for (let replica = 0; replica < count; replica++)
    setTimeout(() => poll(queue, removeFrom(queue), 1000), replica * offsetMs);
  await emulator.clock.run(`${Math.ceil(130 / count)}s`, options);
  expect((await emulator.transactions()).emptyPolls).toBeGreaterThan(100);
  expect(await emulator.findings()).toEqual([]);
});

describe.each(WAYS)("the test kit, $way, is not taken for a worker", ({ begin }) => {
  test("when it deletes a message whose lease has ended", async () => {
    const { emulator, queue } = await begin();
    const { messageId } = await queue.sendMessage("a");
    await receiveOne(queue);
    await emulator.clock.advance("31s");
    await emulator.queue("orders").deleteMessage(messageId);
    expect(await emulator.findings()).toEqual([]);
    expect((await emulator.trace(messageId))[0].events.at(-1)).not.toHaveProperty("client");
  });

  test("when it ends a lease", async () => {
    const { emulator, queue } = await begin();
    await queue.sendMessage("a");
    const message = await receiveOne(queue);
    await emulator.queue("orders").endLease(message.messageId);
    await removeFrom(queue)(message);
    expect(await emulator.findings()).toMatchObject([{ kind: "late-delete" }]);
  });
});
