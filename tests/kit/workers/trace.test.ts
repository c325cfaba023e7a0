import { runBin } from "../../support/bin";
import { receiveOne, start, startWithQueue, temporaryFolder, WAYS } from "../../support/emulator";
import { arn, redriveTo, startSqs } from "../../support/sqs";
import { removeFrom, typesOf } from "./workers";

test.each(WAYS)("an expired message is found by text, through base64 and by id, $way", async ({ begin }) => {
  const { emulator, queue } = await begin();
  const { messageId } = await queue.sendMessage(btoa("order 44"));
  await queue.sendMessage("order 45");
  await emulator.clock.advance("8d");
  for (const search of ["Order 44", btoa("order 44"), messageId, messageId.slice(0, 8)]) {
    const events = [{ type: "sent", operation: "PutMessage" }, { type: "expired" }];
    expect(await emulator.trace(search)).toMatchObject([{ id: messageId, events }]);
  }
  expect((await emulator.trace("order 45")).complete).toBe(true);
  expect((await emulator.trace("order", { limit: 1 })).complete).toBe(false);
});

test("a stale SQS delete that was answered 200 is shown", async () => {
  const { emulator, create, send, receive, remove } = await startSqs();
  await create("jobs");
  await send("jobs", "job 1");
  const [stale] = await receive("jobs");
  await emulator.clock.advance("31s");
  await receive("jobs");
  await remove("jobs", stale);
  const [life] = await emulator.trace("job 1");
  expect(typesOf(life)).toEqual(["sent", "received", "lapsed", "received", "refused"]);
  expect(life.events[4]).toMatchObject({ outcome: "OK", reason: expect.stringMatching(/stale/) });
  expect(await emulator.findings()).toMatchObject([{ kind: "late-delete", messageIds: [life.id] }]);
});

test("a dead letter keeps one life, even through a redrive that gives it a new id", async () => {
  const { emulator, sqs, create, send, receive } = await startSqs();
  await create("dead");
  await create("jobs", { RedrivePolicy: redriveTo("dead") });
  const { MessageId } = await send("jobs", "job 1");
  await receive("jobs");
  await emulator.clock.advance("31s");
  await receive("jobs");
  await sqs.startMessageMoveTask({ SourceArn: arn("dead") });
  await emulator.clock.advance("1m");
  const lives = await emulator.trace(MessageId);
  expect(lives.map(typesOf)).toEqual([["sent", "received", "lapsed", "dead-lettered", "moved"]]);
  expect(lives[0].events[4]).toMatchObject({ from: "dead", queue: "jobs", previousId: MessageId });
  expect(lives[0].id).toBe((await receive("jobs"))[0].MessageId);
});

test("a copy is linked to the original that the worker holds, and not to one that it has lost", async () => {
  const { emulator, service, queue } = await startWithQueue();
  const poison = service.getQueueClient("poison");
  await poison.create();
  const { messageId } = await queue.sendMessage("order 42");
  await receiveOne(queue);
  await poison.sendMessage(JSON.stringify({ failed: "order 42" }));
  await poison.sendMessage("unrelated");
  await emulator.clock.advance("1h");
  await poison.sendMessage("order 42");
  expect(await emulator.trace(messageId)).toMatchObject([{ id: messageId }, { copyOf: messageId }]);
});

test("clearing a queue ends the lives in it", async () => {
  const { emulator, queue } = await startWithQueue();
  await queue.sendMessage("gone 1");
  await removeFrom(queue)(await receiveOne(queue));
  await queue.sendMessage("gone 2");
  await queue.clearMessages();
  const lives = await emulator.trace("gone");
  expect(lives.map((life) => typesOf(life).at(-1))).toEqual(["deleted", "cleared"]);
});

test("a FIFO duplicate that was dropped is found by its own text", async () => {
  const { emulator, create, send } = await startSqs();
  await create("jobs.fifo");
  for (const text of ["first", "second"])
    await send("jobs.fifo", text, { MessageGroupId: "g", MessageDeduplicationId: "same" });
  expect(await emulator.trace("second")).toMatchObject([
    { text: "first", events: [{ type: "sent" }, { type: "refused", outcome: "OK" }] },
  ]);
});

test("an event names its fault and its request, and the request names the message", async () => {
  const { emulator, queue } = await startWithQueue();
  const { id } = await emulator.faults.add({ operation: "PutMessage", dropResponse: true, attempts: 1 });
  await queue.sendMessage("twice");
  const lives = await emulator.trace("twice");
  expect(lives.map(({ events }) => events[0].fault)).toEqual([id, undefined]);
  expect(await emulator.requests({ operation: "PutMessage" })).toMatchObject(
    lives.map((life) => ({ id: life.events[0].request, messageIds: [life.id] })),
  );
});

test("empty polls do not push history out", async () => {
  const { emulator, queue } = await startWithQueue();
  await queue.sendMessage("early");
  await removeFrom(queue)(await receiveOne(queue));
  for (let polls = 0; polls < 1001; polls++) await receiveOne(queue);
  expect((await emulator.trace("early")).map(typesOf)).toEqual([["sent", "received", "deleted"]]);
  expect(await emulator.findings()).toMatchObject([{ kind: "empty-polling", count: 1001 }]);
});

test("a history that has forgotten says so, until a reset", async () => {
  const { emulator } = await startWithQueue();
  const orders = emulator.queue("orders");
  await orders.send("early");
  await orders.send(Array.from({ length: 600 }, () => "-".repeat(16_000)));
  const lives = await emulator.trace("early");
  expect([lives.complete, lives]).toMatchObject([false, [{ text: "early", incomplete: true }]]);
  await emulator.reset();
  expect((await emulator.trace("early")).complete).toBe(true);
});

test("after a restart, a stored message is found by text and id, and keeps its text once gone", async () => {
  const location = temporaryFolder();
  const before = await startWithQueue({ location });
  const { messageId } = await before.queue.sendMessage("order 42");
  await before.emulator.stop();
  const { emulator, queue } = await start({ location });
  for (const search of ["order 42", messageId, messageId.slice(0, 8)])
    expect(await emulator.trace(search)).toMatchObject([{ id: messageId, incomplete: true, events: [] }]);
  await removeFrom(queue)(await receiveOne(queue));
  expect((await emulator.trace("order 42")).map(typesOf)).toEqual([["received", "deleted"]]);
});

test("the commands clock peek, clock run, trace and findings", async () => {
  const { emulator, queue } = await startWithQueue();
  const env = { QUEUESTONE_URL: new URL(emulator.url).origin };
  const run = async (...args: string[]) => (await runBin(args, { env })).stdout;
  const { messageId } = await queue.sendMessage("order 44");
  expect(await run("clock", "peek")).toMatch(/expires.*orders/);
  expect(await run("clock", "run", "8d")).toContain("1 expired");
  expect(await run("trace", "order 44")).toMatch(/order 44.*sent.*expired/s);
  expect(JSON.parse(await run("trace", messageId, "--json"))).toMatchObject([{ id: messageId }]);
  expect(await run("findings")).toContain("expired-unprocessed");
});
