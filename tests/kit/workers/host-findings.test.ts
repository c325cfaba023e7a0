// The findings about poison, dead workers and retries: each with its cause, and with sound code that looks like it.
import { explore } from "../../../src";
import type { WorkerInfo } from "../../../src/api/schemas";
import { azureQueue, consumeAzure, ORDER_42 } from "../../../examples/gallery/support";
import { countOf, eventually, receiveOne, start, startWithQueue } from "../../support/emulator";
import { startSqs } from "../../support/sqs";

const base64 = (text: string) => Buffer.from(text).toString("base64");
const withRequestId = (id: string): object => ({
  requestOptions: { customHeaders: { "x-ms-client-request-id": id } },
});

describe("not-base64", () => {
  /** Moves one poll's messages to poison. The queue trigger does that under the poll's request id. */
  async function poisonAtOnce(texts: string[], { putId = "poll", target = "orders-poison" } = {}) {
    const { emulator, queue, service } = await startWithQueue();
    const poison = service.getQueueClient(target);
    await poison.create();
    for (const text of texts) await queue.sendMessage(text);
    const poll = await queue.receiveMessages({ numberOfMessages: 32, ...withRequestId("poll") });
    for (const { messageText, messageId, popReceipt } of poll.receivedMessageItems) {
      await poison.sendMessage(messageText, withRequestId(putId));
      await queue.deleteMessage(messageId, popReceipt);
    }
    return {
      findings: await emulator.findings(),
      messageIds: poll.receivedMessageItems.map(({ messageId }) => messageId),
    };
  }

  test("names each message that the poll itself moved", async () => {
    const { findings, messageIds } = await poisonAtOnce(["{}", "{}", "order 42", "YQ", "{".repeat(20_000)]);
    expect(findings).toMatchObject([{ kind: "not-base64", queue: "orders", count: 5, messageIds }]);
  });

  test.each([
    ["a worker reads plain text, and rejects it at once", ["{}"], { putId: "later" }],
    ["the text is base64", [base64("a"), "YWJj ZGVm", base64("a".repeat(20_000))], {}],
    ["the text is passed on to another queue", ["{}"], { target: "parcels" }],
  ])("is not found when %s", async (_, texts, options) => {
    expect((await poisonAtOnce(texts, options)).findings).toEqual([]);
  });
});

describe("held-by-dead-worker", () => {
  const hang = () => new Promise(() => {});
  const crash = () => (void Promise.reject(new Error("no database")), hang());
  const kindsIn = async (emulator) => (await emulator.findings()).map(({ kind }) => kind);

  /** `first` handles the first delivery. Any later one is deleted. */
  async function startWorker(visibilityTimeout: number, first, rule?: object) {
    const { emulator } = await start({ seed: ORDER_42 });
    if (rule) await emulator.faults.add(rule);
    const handle = (message, remove, queue) =>
      message.dequeueCount > 1 ? remove() : first({ emulator, message, remove, queue });
    const workers = emulator.startWorkers((worker) =>
      consumeAzure(worker, "orders", handle, { visibilityTimeout }),
    );
    return { emulator, workers };
  }

  test.each([
    ["in its work", crash, undefined],
    [
      "over a delete that fails",
      ({ remove }) => remove().catch(crash),
      { operation: "DeleteMessage", error: "ServerBusy", calls: 1 },
    ],
  ])("is found as soon as a worker dies %s, and stays", async (_, first, rule) => {
    const { emulator } = await startWorker(600, first, rule);
    const expected = [
      { kind: "held-by-dead-worker", queue: "orders", count: 1, workers: ["worker 1"] },
      { kind: "worker-crash" },
    ];
    await eventually(async () => expect(await emulator.findings()).toMatchObject(expected), 4000);
    await emulator.settled({ timeout: "20s" });
    expect(await emulator.findings()).toMatchObject(expected);
  });

  test.each([
    ["had a short lease", 30, crash],
    ["had deleted the message", 600, ({ remove }) => remove().then(crash)],
    [
      "had put the message off for ten minutes",
      600,
      ({ queue, message }) =>
        queue.updateMessage(message.messageId, message.popReceipt, undefined, 600).then(crash),
    ],
    ["had lost its lease", 600, ({ emulator }) => emulator.clock.advance("11m").then(crash)],
  ])("is not found when a worker that dies %s", async (_, lease, first) => {
    const { emulator } = await startWorker(lease, first);
    await eventually(async () => expect(await kindsIn(emulator)).toContain("worker-crash"));
    await emulator.settled({ timeout: "20s" });
    expect(await kindsIn(emulator)).toEqual(["worker-crash"]);
  });

  test("is not found when a worker leaves a message for later, and is stopped", async () => {
    const { emulator, workers } = await startWorker(600, () => {});
    await eventually(async () => expect((await emulator.queue("orders").counts()).leased).toBe(1));
    await workers.stop();
    await emulator.clock.advance("11m");
    expect(await emulator.findings()).toEqual([]);
  });

  test("is found when the process that hosts a worker is gone", async () => {
    const { emulator } = await start({ seed: ORDER_42 });
    const api = `${new URL(emulator.url).origin}/_api/workers`;
    const headers = { "content-type": "application/json" };
    const [worker] = (await (
      await fetch(api, { method: "POST", headers, body: "{}" })
    ).json()) as WorkerInfo[];
    const host = new AbortController();
    const order = fetch(`${api}/${worker.id}/order`, { signal: host.signal }).catch(() => {});
    await receiveOne(azureQueue(worker, "orders"), 600);
    expect(await kindsIn(emulator)).toEqual([]);
    host.abort();
    await order;
    await eventually(async () => expect(await kindsIn(emulator)).toEqual(["held-by-dead-worker"]), 4000);
  });

  test("is not found when the explorer crashes a sound worker", async () => {
    const scenario = async (emulator) => {
      await emulator.seed(ORDER_42);
      emulator.startWorkers((worker) =>
        consumeAzure(worker, "orders", (_, remove) => remove(), { visibilityTimeout: 600 }),
      );
      await emulator.settled();
      expect(await kindsIn(emulator)).not.toContain("held-by-dead-worker");
    };
    const result = await explore(scenario, { maxFaults: 1 });
    expect([result.exhausted, JSON.stringify(result)]).toEqual([true, expect.stringContaining("crash")]);
  });
});

describe("sent-twice", () => {
  const LOST_REPLY = { dropResponse: true, attempts: 1 };

  test("names the copy that a retry stored", async () => {
    const { emulator, queue } = await startWithQueue();
    await emulator.faults.add(LOST_REPLY);
    const { messageId } = await queue.sendMessage("a");
    await queue.sendMessage("a");
    expect(await emulator.findings()).toMatchObject([
      { kind: "sent-twice", queue: "orders", count: 1, messageIds: [messageId] },
    ]);
  });

  test.each([
    ["jobs", [{ kind: "sent-twice", count: 3 }]],
    ["jobs.fifo", []],
  ])("for a batch to the SQS queue %s is %j", async (name, expected) => {
    const { emulator, create, sqs, url } = await startSqs();
    await create(name);
    await emulator.faults.add(LOST_REPLY);
    const Entries = ["a", "a", "b"].map((MessageBody, index) => ({
      Id: String(index),
      MessageBody,
      MessageGroupId: "g",
    }));
    await sqs.sendMessageBatch({ QueueUrl: url(name), Entries });
    expect(await emulator.findings()).toMatchObject(expected);
  });

  test.each([
    { error: "ServerBusy", attempts: 1 },
    { reset: true, attempts: 1 },
    { latency: "50ms" },
    { duplicate: true },
  ])("is not found when a text is sent twice on purpose, with one request id, under %j", async (rule) => {
    const { emulator, queue } = await startWithQueue();
    await emulator.faults.add(rule);
    await Promise.all([1, 2].map(() => queue.sendMessage("a", withRequestId("order"))));
    await receiveOne(queue);
    expect([await countOf(queue), await emulator.findings()]).toEqual([2, []]);
  });

  test("is not found when the explorer loses the reply, as it does to every sender", async () => {
    const counts = new Set();
    const scenario = async (emulator) => {
      await emulator.seed({ queues: { orders: {} } });
      await azureQueue(emulator, "orders")
        .sendMessage("a")
        .catch(() => {});
      counts.add((await emulator.queue("orders").counts()).total);
      expect(await emulator.findings()).toEqual([]);
    };
    expect(await explore(scenario)).toMatchObject({ exhausted: true });
    expect(counts).toContain(2);
  });
});
