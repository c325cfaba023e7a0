import { Consumer } from "sqs-consumer";
import { afterThisTest, eventually, STORES } from "../support/emulator";
import { bodies, startSqs } from "../support/sqs";

const text = (StringValue: string) => ({ DataType: "String", StringValue });
const ALL = { MessageSystemAttributeNames: ["All"], MessageAttributeNames: ["All"] };

describe.each(STORES)("on $store", ({ options }) => {
  test("a message comes back exactly, with its attributes", async () => {
    const { create, send, receive } = await startSqs(options());
    await create("orders");
    const MessageAttributes = {
      n: { DataType: "Number.int", StringValue: "7" },
      b: { DataType: "Binary", BinaryValue: Uint8Array.of(0, 255) },
    };
    const body = ' <a>&amp;\r\n"€😀" ';
    const sent = await send("orders", body, {
      MessageAttributes,
      MessageSystemAttributes: { AWSTraceHeader: text("Root=1") },
      MessageGroupId: "g",
    });
    await send("orders", "é".repeat(2 ** 19), { MessageGroupId: "g" });
    const [message, large] = await receive("orders", ALL);
    expect(message).toMatchObject({
      MessageId: sent.MessageId,
      Body: body,
      MessageAttributes,
      MD5OfMessageAttributes: sent.MD5OfMessageAttributes,
    });
    expect(message.Attributes).toEqual({
      SenderId: "000000000000",
      SentTimestamp: expect.stringMatching(/^\d{13}$/),
      ApproximateFirstReceiveTimestamp: expect.stringMatching(/^\d{13}$/),
      ApproximateReceiveCount: "1",
      AWSTraceHeader: "Root=1",
      MessageGroupId: "g",
    });
    expect(large.Body).toHaveLength(2 ** 19);
  });

  test("long texts have their own digests, even when one is dropped as a duplicate", async () => {
    const { create, send, receive } = await startSqs(options());
    await create("orders.fifo", { FifoQueue: "true" });
    const texts = ["a", "b", "c"].map((letter) => letter.repeat(20_000));
    // The SDK rejects an answer with a wrong digest.
    for (const [index, MessageDeduplicationId] of ["1", "1", "2"].entries())
      await send("orders.fifo", texts[index], { MessageGroupId: "g", MessageDeduplicationId });
    expect(bodies(await receive("orders.fifo"))).toEqual([texts[0], texts[2]]);
  });

  test("delays, leases and retention run on message time", async () => {
    const { emulator, sqs, url, create, send, receive } = await startSqs(options());
    await create("orders", { DelaySeconds: "60" });
    await Promise.all([send("orders", "delayed"), send("orders", "now", { DelaySeconds: 0 })]);
    const [first, ...others] = await receive("orders", ALL);
    expect([first.Body, others]).toEqual(["now", []]);
    await emulator.clock.advance("60s");
    const [delayed, again] = await receive("orders", ALL);
    expect([delayed.Body, again.Attributes]).toEqual([
      "delayed",
      { ...first.Attributes, ApproximateReceiveCount: "2" },
    ]);
    await emulator.clock.advance("1h");
    await send("orders", "young", { DelaySeconds: 0 });
    await sqs.setQueueAttributes({ QueueUrl: url("orders"), Attributes: { MessageRetentionPeriod: "600" } });
    expect(bodies(await receive("orders"))).toEqual(["young"]);
  });
});

test.each([
  [["All"], "4c360f3fdafd970e05fae2f149d997f5"],
  [[".*"], "4c360f3fdafd970e05fae2f149d997f5"],
  [["General", "Hello"], "fca026605781cb4126a1e9044df24232"],
  [["Hel.*"], "83fee93c1bcd8b9a5a923ffacdc636c7"],
  [["Unknown"], undefined],
])("the attributes %j have the digest that AWS gives", async (MessageAttributeNames, digest) => {
  const { create, send, receive } = await startSqs();
  await create("orders");
  await send("orders", "msg", {
    MessageAttributes: { "Help.Me": text("Me"), Hello: text("There"), General: text("Kenobi") },
  });
  expect((await receive("orders", { MessageAttributeNames }))[0].MD5OfMessageAttributes).toBe(digest);
});

test("a standard handle outlives its lease and a change of visibility, but deletes nothing after the next receive", async () => {
  const { emulator, sqs, url, create, send, receive, remove } = await startSqs();
  const change = ({ ReceiptHandle }, VisibilityTimeout) =>
    sqs.changeMessageVisibility({ QueueUrl: url("orders"), ReceiptHandle, VisibilityTimeout });
  await create("orders").then(() => send("orders", "a"));
  const [first] = await receive("orders");
  await emulator.clock.advance("1h");
  await expect(change(first, 43_200)).rejects.toThrow("beyond the limit");
  await change(first, 100);
  expect(await receive("orders")).toEqual([]);
  await change(first, 0);
  const [second] = await receive("orders");
  await remove("orders", first);
  await emulator.clock.advance("1m");
  expect(await emulator.sqs.queue("orders").counts()).toMatchObject({ ready: 1 });
  for (let twice = 0; twice < 2; twice++) await remove("orders", second);
  expect(await receive("orders")).toEqual([]);
});

test("a batch's entries succeed and fail one by one", async () => {
  const { sqs, create, receive } = await startSqs();
  const { QueueUrl } = await create("orders");
  const outcome = ({ Successful, Failed }) => [
    Successful.map(({ Id }) => Id),
    Failed.map(({ Code }) => Code),
  ];
  const texts = ["a", "\u0001", "b"].map((MessageBody, index) => ({ Id: `m${index}`, MessageBody }));
  expect(outcome(await sqs.sendMessageBatch({ QueueUrl, Entries: texts }))).toEqual([
    ["m0", "m2"],
    ["InvalidMessageContents"],
  ]);
  const [a, b] = await receive("orders");
  const entries = ({ ReceiptHandle }) => [
    { Id: "good", ReceiptHandle, VisibilityTimeout: 0 },
    { Id: "bad", ReceiptHandle: `${ReceiptHandle}!`, VisibilityTimeout: 0 },
  ];
  expect(outcome(await sqs.deleteMessageBatch({ QueueUrl, Entries: entries(a) }))).toEqual([
    ["good"],
    ["ReceiptHandleIsInvalid"],
  ]);
  expect(outcome(await sqs.changeMessageVisibilityBatch({ QueueUrl, Entries: entries(b) }))).toEqual([
    ["good"],
    ["ReceiptHandleIsInvalid"],
  ]);
  expect(bodies(await receive("orders"))).toEqual(["b"]);
});

describe("FIFO", () => {
  async function startFifo(attributes = {}) {
    const started = await startSqs();
    await started.create("q.fifo", attributes);
    const put = (body: string, more = {}) =>
      started.send("q.fifo", body, { MessageGroupId: body[0], ...more });
    return { ...started, put, get: (more = {}) => started.receive("q.fifo", more) };
  }

  test("a receive fills from one group first, and a leased group is locked", async () => {
    const { emulator, put, get, remove } = await startFifo();
    const numbers = [];
    for (const body of ["a1", "b1", "a2", "c1", "a3"]) numbers.push((await put(body)).SequenceNumber);
    expect([...new Set(numbers)].sort()).toEqual(numbers);
    const held = await get({ MaxNumberOfMessages: 2 });
    expect([bodies(held), bodies(await get({ VisibilityTimeout: 600 }))]).toEqual([
      ["a1", "a2"],
      ["b1", "c1"],
    ]);
    await remove("q.fifo", held[0]);
    expect(await get()).toEqual([]);
    await emulator.clock.advance("30s");
    await expect(remove("q.fifo", held[1])).rejects.toThrow("The receipt handle has expired.");
    expect(bodies(await get())).toEqual(["a2", "a3"]);
  });

  test("a duplicate is dropped for five minutes, even after a delete, but not after a purge", async () => {
    const { emulator, sqs, url, put, get, remove } = await startFifo();
    const { MessageId, SequenceNumber } = await put("a1");
    await remove("q.fifo", (await get())[0]);
    expect(await put("a1", { MessageGroupId: "other" })).toMatchObject({ MessageId, SequenceNumber });
    for (const body of ["b1", "b2"]) await put(body, { MessageDeduplicationId: "same" });
    expect(bodies(await get({ VisibilityTimeout: 600 }))).toEqual(["b1"]);
    await emulator.clock.advance("5m");
    await put("a1");
    expect(bodies(await get())).toEqual(["a1"]);
    await sqs.purgeQueue({ QueueUrl: url("q.fifo") });
    await put("a1");
    expect(bodies(await get())).toEqual(["a1"]);
  });

  test("deduplication can be by group", async () => {
    const { put, get } = await startFifo({ DeduplicationScope: "messageGroup" });
    for (const body of ["a1", "b1", "a2"]) await put(body, { MessageDeduplicationId: "same" });
    expect(bodies(await get())).toEqual(["a1", "b1"]);
  });

  test("a repeated attempt gets the same handles and a fresh lease, until a message changes", async () => {
    const { emulator, put, get, remove } = await startFifo();
    for (const body of ["a1", "a2"]) await put(body);
    const attempt = { ReceiveRequestAttemptId: "try", ...ALL };
    const first = await get(attempt);
    for (let retry = 0; retry < 2; retry++) {
      await emulator.clock.advance("20s");
      expect(await get(attempt)).toEqual(first);
    }
    await remove("q.fifo", first[0]);
    expect(await get(attempt)).toEqual([]);
  });
});

describe("long polling", () => {
  /** Resolves once the server has the request, which a fault rule's hit count shows. */
  async function startPoll({ emulator, receive }, name = "orders", options = {}) {
    const { id } = await emulator.faults.add({ operation: "ReceiveMessage", latency: 0, attempts: 1 });
    const result = receive(
      name,
      { WaitTimeSeconds: 20, MaxNumberOfMessages: 1, VisibilityTimeout: 600 },
      options,
    ).then(bodies, (error) => error.name);
    await eventually(async () =>
      expect((await emulator.faults.list()).find((fault) => fault.id === id).hits).toBe(1),
    );
    return { result };
  }

  test("waiters are served in order, and one that has left takes nothing", async () => {
    const started = await startSqs();
    await started.create("orders");
    const leaving = new AbortController();
    const polls = [
      await startPoll(started, "orders", { abortSignal: leaving.signal }),
      await startPoll(started),
      await startPoll(started),
    ];
    leaving.abort();
    await eventually(async () =>
      expect(await started.emulator.requests({ operation: "ReceiveMessage" })).toHaveLength(1),
    );
    await started.emulator.queue("orders").send(["a", "b"]);
    expect(await Promise.all(polls.map(({ result }) => result))).toEqual(["AbortError", ["a"], ["b"]]);
  });

  test.each([
    ["a send", ({ send }) => send("q.fifo", "b1", { MessageGroupId: "b" }), ["b1"]],
    ["a lapsed lease", ({ emulator }) => emulator.clock.advance("31s"), ["a1"]],
    ["an unlocked group", ({ remove }, held) => remove("q.fifo", held), ["a2"]],
    ["its time passing", ({ emulator }) => emulator.clock.advance("20s"), []],
    [
      "the queue's deletion",
      ({ sqs, url }) => sqs.deleteQueue({ QueueUrl: url("q.fifo") }),
      "QueueDoesNotExist",
    ],
    ["the server's stop", ({ emulator }) => emulator.stop(), []],
  ])(
    "it ends on %s",
    async (_, cause, expected) => {
      const started = await startSqs();
      await started.emulator.clock.freeze();
      await started.create("q.fifo");
      for (const body of ["a1", "a2"]) await started.send("q.fifo", body, { MessageGroupId: "a" });
      const [held] = await started.receive("q.fifo", { MaxNumberOfMessages: 1 });
      const { result } = await startPoll(started, "q.fifo");
      await cause(started, held);
      expect(await result).toEqual(expected);
    },
    10_000,
  );

  test("on a frozen clock it ends in real time", async () => {
    const { emulator, create, receive } = await startSqs();
    await emulator.clock.freeze();
    await create("orders", { ReceiveMessageWaitTimeSeconds: "1" });
    expect(await receive("orders")).toEqual([]);
  });
});

test("sqs-consumer drains a queue", async () => {
  const { emulator, sqs, create } = await startSqs();
  const { QueueUrl } = await create("orders");
  const [texts, handled, errors] = [Array.from({ length: 35 }, (_, index) => `m${index}`), [], []];
  const consumer = Consumer.create({
    queueUrl: QueueUrl,
    sqs,
    batchSize: 10,
    handleMessage: async (message) => (handled.push(message.Body), message),
  });
  consumer.on("error", (error) => errors.push(error)).start();
  afterThisTest(() => consumer.stop({ abort: true }));
  await emulator.queue("orders").send(texts);
  await emulator.queue("orders").waitUntilDrained({ timeout: "20s" });
  expect([handled.sort(), errors]).toEqual([texts.sort(), []]);
});
