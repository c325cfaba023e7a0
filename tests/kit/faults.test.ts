import { AZURE_ERRORS } from "../../src/protocols/azure/errors";
import { countOf, eventually, peekTexts, receiveOne, startWithQueue } from "../support/emulator";
import { messageXml, raw } from "../support/raw";
import { redriveTo, startSqs } from "../support/sqs";

const outcomes = async (emulator) =>
  (await emulator.requests({ operation: "PutMessage" })).map(({ outcome }) => outcome);

test("attempts are retried away, and a call fails with all its retries", async () => {
  const { emulator, queue } = await startWithQueue();
  await emulator.faults.add({ operation: "PutMessage", error: "ServerBusy", attempts: 2 });
  await queue.sendMessage("retried");
  expect(await outcomes(emulator)).toEqual(["ServerBusy", "ServerBusy", "OK"]);
  await emulator.faults.add({ operation: "PutMessage", error: "InternalError", calls: 1 });
  await expect(queue.sendMessage("refused")).rejects.toMatchObject({
    statusCode: 500,
    code: "InternalError",
  });
  await queue.sendMessage("next");
  expect(await peekTexts(queue)).toEqual(["retried", "next"]);
  expect(await emulator.faults.list()).toMatchObject([
    { hits: 2, active: false },
    { hits: 4, active: false },
  ]);
});

test("a rule keeps to its operation and queue until it is removed, and ignores refused credentials", async () => {
  const { emulator, service, queue } = await startWithQueue();
  const { id } = await emulator.faults.add({
    operation: "PeekMessages",
    queue: "orders",
    error: "QueueDisabled",
  });
  await service.createQueue("other");
  await Promise.all([queue.sendMessage("a"), service.getQueueClient("other").peekMessages()]);
  await raw(emulator.url, "GET", "/orders/messages?peekonly=true", { key: "AAAA" });
  await expect(queue.peekMessages()).rejects.toMatchObject({ statusCode: 409 });
  expect(await emulator.faults.list()).toMatchObject([{ id, hits: 1, active: true }]);
  await emulator.faults.remove(id);
  expect(await peekTexts(queue)).toEqual(["a"]);
});

test("any of Azure's errors can be given", async () => {
  const { emulator } = await startWithQueue();
  for (const [error, [status]] of Object.entries(AZURE_ERRORS)) {
    await emulator.faults.add({ error, attempts: 1 });
    expect((await raw(emulator.url, "GET", "/?comp=list")).outcome).toBe(`${status} ${error}`);
  }
});

test.each([
  [{ reset: true }, {}, ["ConnectionReset", "OK"], 1],
  [{ dropResponse: true }, {}, ["ResponseDropped", "OK"], 2],
  [{ dropResponse: true }, { https: true }, ["ResponseDropped", "OK"], 2],
])("%j with %j makes the SDK retry", async (effect, options, expected, stored) => {
  const { emulator, queue } = await startWithQueue(options);
  await emulator.faults.add({ operation: "PutMessage", attempts: 1, ...effect });
  await queue.sendMessage("a");
  expect([await outcomes(emulator), await countOf(queue)]).toEqual([expected, stored]);
});

test("latency holds one request back, and not the server's stop", async () => {
  const { emulator, queue } = await startWithQueue();
  await emulator.faults.add({ operation: "PutMessage", latency: "5m" });
  const sending = queue.sendMessage("slow");
  await eventually(async () => expect(await emulator.faults.list()).toMatchObject([{ hits: 1 }]));
  expect(await countOf(queue)).toBe(0);
  await emulator.stop();
  expect((await sending)._response.status).toBe(201);
});

test("a duplicate comes again even though it was deleted", async () => {
  const { emulator, queue } = await startWithQueue();
  await emulator.faults.add({ duplicate: true, attempts: 1 });
  expect(await receiveOne(queue)).toBeUndefined();
  const { messageId } = await queue.sendMessage("a");
  for (const dequeueCount of [1, 2]) {
    const message = await receiveOne(queue, 600);
    expect(message).toMatchObject({ messageId, dequeueCount });
    expect(message.nextVisibleOn.getTime()).toBeGreaterThan(Date.now() + 500_000);
    await queue.deleteMessage(messageId, message.popReceipt);
  }
  expect(await countOf(queue)).toBe(0);
});

test("under a standing rule each message comes exactly twice, and a reorder rule still acts", async () => {
  const { emulator, queue } = await startWithQueue();
  await emulator.faults.add({ duplicate: true });
  await emulator.faults.add({ reorder: true, attempts: 1 });
  await emulator.queue("orders").send(["a", "b", "c"]);
  const seen = [];
  for (let message; seen.length < 20 && (message = await receiveOne(queue));) {
    seen.push(message.messageText);
    await queue.deleteMessage(message.messageId, message.popReceipt);
  }
  expect([seen[0], seen.toSorted().join(""), await countOf(queue)]).toEqual(["c", "aabbcc", 0]);
  expect(await emulator.faults.list()).toMatchObject([{ hits: 3 }, { hits: 1 }]);
});

test.each([
  ["is deleted", ({ remove }, message) => remove("jobs", message)],
  ["is left to lapse", ({ emulator }) => emulator.clock.advance("31s")],
])("a duplicate outlives a repeated delete, and is not dead-lettered, when it %s", async (_, settle) => {
  const started = await startSqs();
  const { emulator, create, send, receive, remove } = started;
  await create("dead");
  await create("jobs", { RedrivePolicy: redriveTo("dead", 1) });
  await emulator.faults.add({ duplicate: true });
  await send("jobs", "a");
  const [first] = await receive("jobs");
  for (let attempt = 0; attempt < 2; attempt++) await remove("jobs", first);
  const [second] = await receive("jobs");
  expect(second.MessageId).toBe(first.MessageId);
  await settle(started, second);
  expect([await receive("jobs"), (await emulator.queues()).map(({ counts }) => counts.total)]).toEqual([
    [],
    [0, 0],
  ]);
});

test.each([
  ["azsdk-python-storage-queue/12.6.0", "ServerBusy", [503, 201, 503, 503, 503, 201]],
  ["azsdk-python-storage-queue/12.6.0", "QueueDisabled", [409, 201, 201, 201, 201, 201]],
  ["azsdk-js-azure-storage-queue/12.30.0", "ServerBusy", [503, 201, 201, 201, 201, 201]],
])("from %s after %s, the same request with a new id gives %j", async (agent, error, expected) => {
  const { emulator } = await startWithQueue();
  await emulator.faults.add({ error, calls: 1 });
  const statuses = [];
  for (const [id, text] of [..."abaaaa"].entries()) {
    const headers = { "user-agent": agent, "x-ms-client-request-id": String(id) };
    statuses.push(
      (await raw(emulator.url, "POST", "/orders/messages", { body: messageXml(text), headers })).status,
    );
  }
  expect(statuses).toEqual(expected);
});

test("a batch with a failed entry is logged as refused", async () => {
  const { emulator, sqs, create, url } = await startSqs();
  await create("jobs");
  const Entries = [
    { Id: "good", MessageBody: "a" },
    { Id: "bad", MessageBody: "\0" },
  ];
  await sqs.sendMessageBatch({ QueueUrl: url("jobs"), Entries });
  expect(await emulator.requests({ refused: true })).toMatchObject([
    { status: 200, outcome: "InvalidMessageContents", reason: expect.stringContaining("Entry bad failed") },
  ]);
});

test("reordering delivers newer messages first", async () => {
  const { emulator, queue } = await startWithQueue();
  await emulator.faults.add({ reorder: true, attempts: 1 });
  await emulator.queue("orders").send(["a", "b", "c"]);
  expect([await receiveOne(queue), await receiveOne(queue)]).toMatchObject([
    { messageText: "c" },
    { messageText: "a" },
  ]);
});

test("a seed fixes which requests a probability hits", async () => {
  const pattern = async (seed: number) => {
    const { emulator } = await startWithQueue();
    await emulator.faults.add({ error: "ServerBusy", probability: 0.25, seed });
    let hits = "";
    for (let request = 0; request < 100; request++)
      hits += (await raw(emulator.url, "GET", "/orders/messages")).status === 503 ? "x" : ".";
    return hits;
  };
  const [first, again, other] = await Promise.all([1, 1, 2].map(pattern));
  expect([again === first, other === first]).toEqual([true, false]);
  expect(Math.abs(first.replaceAll(".", "").length - 25)).toBeLessThan(13);
});

test.each([
  [{ operation: "Put", error: "ServerBusy" }, 'operation: "Put" is not one of PutMessage'],
  [{ error: "Busy" }, 'error: "Busy" is not one of'],
  [{ operation: "PutMessage" }, "A rule needs one of"],
  [{ operation: "PutMessage", duplicate: true }, "is not one of GetMessages"],
  [{ error: "ServerBusy", reset: true }, "only one of"],
  [{ reset: true, attempts: 1, calls: 1 }, "not both"],
  [{ reset: true, times: 1 }, "times: there is no such field"],
  [{ reset: true, probability: 50 }, "probability: 50 is greater than 1"],
  [{ reset: true, queue: "Orders" }, "queue: A queue name has lower-case"],
  [{ reset: true, queue: "orders " }, "queue: A queue name has lower-case"],
  [{ reset: true, queue: "" }, "queue: A queue name has 3 to 63"],
  [{ reset: true, account: "nobody" }, "no account"],
])("the rule %j is refused", async (rule, message) => {
  await expect((await startWithQueue()).emulator.faults.add(rule)).rejects.toThrow(message);
});

test("a request that is held at a reset reaches neither the next queue nor the next log", async () => {
  const { emulator, queue } = await startWithQueue();
  await emulator.faults.add({ latency: "5m" });
  const sending = queue.sendMessage("late");
  await eventually(async () => expect(await emulator.faults.list()).toMatchObject([{ hits: 1 }]));
  await emulator.reset();
  await emulator.queue("orders").create();
  await sending;
  expect([await emulator.queue("orders").messages(), await emulator.requests()]).toEqual([[], []]);
});
