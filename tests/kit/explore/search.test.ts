import { setTimeout as sleep } from "node:timers/promises";
import { Consumer } from "sqs-consumer";
import { azureQueue, drain, sqsOf } from "./own-loops/support";
import notIdempotent from "./own-loops/not-idempotent";
import { explore } from "../../../src";
import { fromReplay, toReplay } from "../../../src/kit/explore/plans";
import { start } from "../../support/emulator";

const { buggy, corrected, scenario } = notIdempotent;
const errorOf = (...given: Parameters<typeof explore>) => explore(...given).catch((error) => error);
const ORDERS = { queues: { orders: { messages: ["a"] } } };

describe("a report", () => {
  test("has the faults, the cause, the story and a replay", async () => {
    const error = await errorOf(scenario(buggy));
    expect(error).toMatchObject({
      name: "ExploreError",
      faults: [
        { effect: "duplicate", protocol: "azure", operation: "GetMessages", queue: "orders", call: 1 },
      ],
      replay: "azure:GetMessages:orders:1:duplicate",
      cause: { code: "ERR_ASSERTION" },
    });
    expect(error.message).toMatch(/charged 2 times.*delivery 1.*FAULT: duplicate.*no effect.*delivery 2/s);
    expect(error.message).not.toMatch(/released|127\.0\.0\.1/);
    expect(await explore(scenario(corrected), { replay: error.replay })).toMatchObject({
      runs: 1,
      exhausted: false,
      reason: expect.stringContaining("replay"),
    });
  });

  test("tells of a failure with no fault", async () => {
    const cause = new Error("broken");
    expect(await errorOf(() => Promise.reject(cause))).toMatchObject({
      kind: "no-fault",
      faults: [],
      replay: "none",
      cause,
    });
  });

  test("tells of a hang", async () => {
    const error = await errorOf(() => new Promise(() => {}), { timeout: "50ms" });
    expect(error).toMatchObject({ kind: "hang", message: expect.stringContaining("50ms") });
  });

  test("tells of a scenario that ends differently each time", async () => {
    let runs = 0;
    expect(await errorOf(() => expect(runs++).toBe(0))).toMatchObject({ kind: "unrepeatable" });
  });

  test("tells of a scenario that sends more each time", async () => {
    const messages: string[] = [];
    const error = await errorOf(
      (emulator) => messages.push("a") && emulator.seed({ queues: { orders: { messages } } }),
    );
    expect(error).toMatchObject({ kind: "unrepeatable" });
  });

  test("tells of a replay whose call never comes", async () => {
    const error = await errorOf(scenario(buggy), { replay: "azure:GetMessages:other:1:duplicate" });
    expect(error.message).toContain("no longer makes the call");
  });
});

describe("a search", () => {
  test.each([1, 2, 5])("that maxRuns %d stops among the single faults fails", async (maxRuns) => {
    expect(await errorOf(scenario(corrected), { maxRuns })).toMatchObject({
      kind: "incomplete",
      runs: maxRuns,
      message: expect.stringContaining(`maxRuns, ${maxRuns}`),
    });
  });

  test("that maxRuns stops among the pairs says why it is not exhausted", async () => {
    expect(await explore(scenario(corrected), { maxRuns: 12 })).toMatchObject({
      runs: 12,
      exhausted: false,
      reason: expect.stringContaining("maxRuns, 12"),
    });
  });

  test("fails if a single fault's call never comes again", async () => {
    let runs = 0;
    const error = await errorOf(async (emulator) => {
      await emulator.seed(ORDERS);
      if (++runs <= 2) await azureQueue(emulator, "orders").sendMessage("b");
    });
    expect(error).toMatchObject({ kind: "incomplete", message: expect.stringContaining("PutMessage") });
  });

  test("fails if the worker talks to another server", async () => {
    const { emulator: other } = await start();
    const error = await errorOf(async () => {
      await other.reset();
      await scenario(corrected)(other);
    });
    expect(error).toMatchObject({
      kind: "nothing-explored",
      message: expect.stringContaining("connectionString"),
    });
  });

  test.each([
    ["jobs.fifo", true],
    ["jobs", false],
  ])("of %s keeps order and delivers once: %s", async (name, isKept) => {
    const outcome = await errorOf(
      async (emulator) => {
        const messages = ["a", "b"].map((text) => ({ text, group: "one" }));
        await emulator.seed({ sqs: { queues: { [name]: { messages } } } });
        const { sqs, url } = sqsOf(emulator);
        const reply = await sqs
          .receiveMessage({ QueueUrl: url(name), MaxNumberOfMessages: 2 })
          .catch(() => ({}));
        if (!reply.Messages?.length) return;
        expect(reply.Messages.map(({ Body }) => Body)).toEqual(["a", "b"]);
        expect((await emulator.sqs.queue(name).counts()).leased).toBe(2);
      },
      { sqs: true },
    );
    expect(outcome).toMatchObject(isKept ? { runs: 4, exhausted: true } : { kind: "fault" });
  });

  test("follows a scenario into a sandbox", async () => {
    const error = await errorOf(async (emulator) => {
      const sandbox = await emulator.sandbox();
      await scenario(buggy)(sandbox).finally(() => sandbox.stop());
    });
    expect(error).toMatchObject({ kind: "fault", message: expect.stringContaining('"order 42" in orders') });
  });

  test("counts calls across a reset", async () => {
    const error = await errorOf(async (emulator) => {
      await scenario(corrected)(emulator);
      await emulator.reset();
      await scenario(buggy)(emulator);
    });
    expect(error.replay).toBe("azure:GetMessages:orders:2:duplicate");
  });

  test("takes sqs-consumer as the worker", async () => {
    const consuming = (charges: (seen: string[]) => string[]) => async (emulator) => {
      await emulator.seed({ sqs: ORDERS });
      const { sqs, url } = sqsOf(emulator);
      const seen: string[] = [];
      const handleMessage = async (message) => (seen.push(message.Body), message);
      const consumer = Consumer.create({
        sqs,
        queueUrl: url("orders"),
        handleMessage,
        authenticationErrorTimeout: 1,
      });
      consumer.on("error", () => {}).start();
      await emulator.sqs
        .queue("orders")
        .waitUntilDrained()
        .finally(() => consumer.stop({ abort: true }));
      expect(charges(seen)).toEqual(["a"]);
    };
    const options = { sqs: true, maxFaults: 1 };
    expect(
      await errorOf(
        consuming((seen) => seen),
        options,
      ),
    ).toMatchObject({ faults: [{ effect: "duplicate" }] });
    expect(
      await errorOf(
        consuming((seen) => [...new Set(seen)]),
        options,
      ),
    ).toMatchObject({ exhausted: true });
  });
});

describe("skipping", () => {
  test("never expires a message", async () => {
    const outcome = await errorOf(
      async (emulator) => {
        await emulator.seed({
          queues: { ...ORDERS.queues, receipts: { messages: [{ text: "b", ttl: "10m" }] } },
        });
        const orders = azureQueue(emulator, "orders");
        for (let polls = 0; polls < 30; polls++) {
          await orders.receiveMessages({ visibilityTimeout: 3600 });
          await sleep(30);
        }
        expect((await emulator.queue("receipts").counts()).total).toBe(1);
      },
      { replay: "none" },
    );
    expect(outcome).toMatchObject({ runs: 1, exhausted: false });
  });

  test("leaves a message with a slow worker that polls on", async () => {
    const outcome = await errorOf(
      async (emulator) => {
        await emulator.seed(ORDERS);
        const orders = azureQueue(emulator, "orders");
        const jobs: Promise<unknown>[] = [];
        await drain(emulator.queue("orders"), async () => {
          expect(jobs.length).toBeLessThan(2);
          for (const { messageId, popReceipt } of (await orders.receiveMessages()).receivedMessageItems)
            jobs.push(sleep(800).then(() => orders.deleteMessage(messageId, popReceipt).catch(() => {})));
        }).finally(() => Promise.all(jobs));
        expect(jobs).toHaveLength(1);
      },
      { maxFaults: 0 },
    );
    expect(outcome).toMatchObject({ exhausted: true });
  });
});

describe("input", () => {
  test.each([
    [{ maxFaults: -1 }, "maxFaults"],
    [{ maxRuns: 1.5 }, "maxRuns"],
    [{ timeout: "soon" }, "timeout: it must"],
    [{ timeout: 0 }, "timeout: it must"],
    [{ onProgress: true }, "onProgress: it must"],
    [{ location: "data" }, "location"],
    [{ maxFault: 1 }, "maxFault"],
    [{ replay: null }, "replay: it must"],
    [{ replay: "" }, "replay string"],
    [{ replay: "azure:GetMessages:orders:0:duplicate" }, "replay string"],
    [{ replay: "azure:GetMessages:orders:1:flood" }, "replay string"],
    [{ replay: "azure:GetMessages:%E9:1:reorder" }, "replay string"],
    [{ replay: "azure:GetMessages:a:1:reorder,azure:GetMessages:a:1:duplicate" }, "twice"],
  ])("%j is refused", async (options, words) => {
    await expect(explore(() => {}, options as never)).rejects.toThrow(words);
  });

  test.each(["été", "注文📦", "a:b,c%", "$(it's) *"])(
    "the queue name %s survives a replay string",
    (queue) => {
      const plan = [
        { effect: "reorder" as const, protocol: "azure", operation: "GetMessages", queue, call: 3 },
      ];
      expect(toReplay(plan)).toMatch(/^[\w%:.-]+$/);
      expect(fromReplay(toReplay(plan))).toEqual(plan);
    },
  );
});

describe.each(["stops-for-good", "gives-up-untried", "ignores-failed"])(
  "%s, in a loop of the test's own,",
  (name) => {
    test("is found, and its twin is cleared", async () => {
      const { buggy, corrected, scenario, options, effects } = jest.requireActual(`./own-loops/${name}`);
      expect(await errorOf(scenario(buggy), options)).toMatchObject({
        faults: effects.map((effect) => ({ effect })),
      });
      const { exhausted, summary } = await explore(scenario(corrected), { ...options, maxFaults: 1 });
      expect([exhausted, summary]).toEqual([true, expect.stringContaining("It tried no crash")]);
    });
  },
);

test("a rejection that the scenario leaves unhandled fails its run, and not this process", async () => {
  const error = await errorOf(async (emulator) => {
    await emulator.seed({ queues: ["orders"] });
    void azureQueue(emulator, "orders").sendMessage("a");
    await emulator.queue("orders").waitFor();
  });
  expect(error).toMatchObject({ faults: [{ effect: "failed-call" }], cause: { code: "ServerBusy" } });
});
