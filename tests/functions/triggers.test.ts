import { pbkdf2 } from "node:crypto";
import { promisify } from "node:util";
import { deferred } from "../../src/util/deferred";
import { afterThisTest, eventually, WAYS } from "../support/emulator";
import { base64, onOrders, runApp } from "./support";

const fail = () => {
  throw new Error("no");
};
const secondsOf = (events, type: string) => {
  const times = events.filter((event) => event.type === type).map(({ time }) => Date.parse(time));
  return times.map((time) => Math.round((time - Date.parse(events[0].time)) / 10_000) * 10);
};

describe.each(WAYS)("$way", ({ begin }) => {
  test("a message that always fails is tried five times, a delay apart, and goes to poison", async () => {
    const counts: number[] = [];
    const { emulator, textsIn } = await runApp(
      onOrders((_, context) => (counts.push(context.triggerMetadata.dequeueCount), fail())),
      { messages: ["a"], queues: { visibilityTimeout: "00:01:00" }, begin },
    );
    await emulator.settled({ timeout: "1m" });
    expect(counts).toEqual([1, 2, 3, 4, 5]);
    expect(secondsOf((await emulator.trace(base64("a")))[0].events, "received")).toEqual([
      0, 60, 120, 180, 240,
    ]);
    expect([await textsIn("orders"), await textsIn("orders-poison")]).toEqual([[], ["a"]]);
    expect(await emulator.findings()).toEqual([]);
  });

  test("the delay after a failure is skipped without a wait for the message that has failed", async () => {
    // At a second and a half for each, as for a message in hand, these would outlast the timeout.
    const queues = { visibilityTimeout: "00:01:00", maxDequeueCount: 30 };
    const { emulator, textsIn } = await runApp(onOrders(fail), { messages: ["a"], queues, begin });
    await emulator.settled({ timeout: "30s" });
    expect(await textsIn("orders-poison")).toEqual(["a"]);
  });

  test("clock.run stops short of a retry, and then reaches it", async () => {
    const handler = jest.fn(fail);
    const { emulator } = await runApp(onOrders(handler), {
      messages: ["a"],
      queues: { visibilityTimeout: "01:00:00" },
      begin,
    });
    await emulator.clock.run("59m");
    expect(handler).toHaveBeenCalledTimes(1);
    await emulator.clock.run("2m");
    expect(handler).toHaveBeenCalledTimes(2);
  });

  test("a lease is renewed every five minutes through one jump of the clock", async () => {
    const [began, done] = [deferred(), deferred()];
    const handler = jest.fn(() => (began.resolve(), done.promise));
    const { emulator } = await runApp(onOrders(handler), { messages: ["a"], begin });
    await began.promise;
    await emulator.clock.advance("27m");
    done.resolve();
    await emulator.settled({ timeout: "1m" });
    const [{ events }] = await emulator.trace(base64("a"));
    expect(secondsOf(events, "updated")).toEqual([300, 600, 900, 1200, 1500]);
    expect([handler.mock.calls.length, events.at(-1).type]).toEqual([1, "deleted"]);
    expect(await emulator.findings()).toEqual([]);
  });

  test("a message that is finished early does not end the renewals of the rest of its batch", async () => {
    const [began, done] = [deferred(), deferred()];
    const handler = (text: string) => (text === "quick" ? undefined : (began.resolve(), done.promise));
    const { emulator } = await runApp(onOrders(handler), { messages: ["quick", "slow", "slower"], begin });
    await eventually(async () => expect((await emulator.queue("orders").counts()).total).toBe(2));
    await began.promise;
    await emulator.clock.advance("11m");
    expect(await emulator.queue("orders").messages()).toMatchObject(
      Array(2).fill({ state: "leased", dequeueCount: 1 }),
    );
    done.resolve();
  });

  test("an outage of its polls is waited out on message time", async () => {
    const handler = jest.fn();
    const { emulator } = await runApp(onOrders(handler), { begin });
    await emulator.faults.add({ error: "ServerBusy", during: "10m" });
    await emulator.queue("orders").send(base64("a"));
    await emulator.settled({ timeout: "1m" });
    expect(handler).toHaveBeenCalledTimes(1);
    expect((await emulator.clock.get()).offsetMs).toBeGreaterThan(9 * 60_000);
  });

  test("a queue that comes later is read, and so is a delayed message", async () => {
    const handler = jest.fn();
    const { emulator } = await runApp(
      onOrders(handler, () => ({ queueName: "later" })),
      { begin },
    );
    await emulator.settled({ timeout: "1m" });
    expect((await emulator.queues()).map(({ name }) => name)).toEqual(["orders"]);
    await emulator.seed({ queues: { later: { messages: [{ text: base64("a"), delay: "2h" }] } } });
    await emulator.settled({ timeout: "1m" });
    expect(handler).toHaveBeenCalledTimes(1);
  });
});

test("it works on by itself, with nobody waiting for it, also after a reset", async () => {
  const handler = jest.fn();
  const { emulator } = await runApp(onOrders(handler), { messages: ["a"] });
  await emulator.queue("orders").waitUntilDrained({ timeout: "1m" });
  await emulator.reset();
  await emulator.seed({ queues: { orders: { messages: [base64("b")] } } });
  await emulator.queue("orders").waitUntilDrained({ timeout: "1m" });
  expect(handler.mock.calls.map(([text]) => text)).toEqual(["a", "b"]);
});

test("an idle week costs no polls", async () => {
  const { emulator, operations } = await runApp(onOrders(fail));
  await emulator.clock.run("7d");
  expect(await operations()).toEqual(["GetQueueMetadata", "GetMessages"]);
});

test("a function that outlasts functionTimeout fails, and what it returns later is dropped", async () => {
  const done = deferred<string>();
  const { emulator, app, textsIn } = await runApp(
    onOrders(
      () => done.promise,
      ({ output }) => ({ return: output.storageQueue({ queueName: "out" }) }),
    ),
    { messages: ["a"], queues: { maxDequeueCount: 2 }, host: { functionTimeout: "00:12:00" } },
  );
  await emulator.clock.run("25m");
  done.resolve("late");
  await emulator.settled();
  expect(app.logs[0].text).toContain("Timeout value of 00:12:00 was exceeded by function: Functions.process");
  const [{ events }] = await emulator.trace(base64("a"));
  expect(secondsOf(events, "received")).toEqual([0, 720]);
  expect(await textsIn("orders-poison")).toEqual(["a"]);
  expect((await emulator.queues()).map(({ name }) => name)).not.toContain("out");
});

test("clock.run waits for a function that computes in another thread", async () => {
  const handler = jest.fn(async () => {
    for (const end = Date.now() + 1200; Date.now() < end;)
      await promisify(pbkdf2)("a", "b", 100_000, 32, "sha256");
  });
  const { emulator } = await runApp(onOrders(handler), { messages: ["a"] });
  expect(await emulator.clock.run("1h", { patience: "1m" })).toMatchObject({
    received: 1,
    updated: 0,
    deleted: 1,
  });
});

test("with fake timers, a handler's long sleep keeps its lease", async () => {
  jest.useFakeTimers();
  afterThisTest(() => jest.useRealTimers());
  const handler = jest.fn(() => new Promise((resolve) => setTimeout(resolve, 12 * 60_000)));
  const { emulator } = await runApp(onOrders(handler), { messages: ["a"] });
  expect(await emulator.clock.run("13m", { timers: jest })).toMatchObject({
    updated: 2,
    deleted: 1,
    lapsed: 0,
  });
  expect(handler).toHaveBeenCalledTimes(1);
});

test("the next batch is fetched once no more than the threshold are running", async () => {
  const running: (() => void)[] = [];
  const { emulator } = await runApp(
    onOrders(() => new Promise<void>((resolve) => running.push(resolve))),
    { messages: [..."abcdefghij"], queues: { batchSize: 4, newBatchThreshold: 2 } },
  );
  const begunAfterFinishing = async (...indexes: number[]) => {
    for (const index of indexes) running[index]();
    await emulator.clock.run("1s");
    return running.length;
  };
  expect([await begunAfterFinishing(), await begunAfterFinishing(0), await begunAfterFinishing(1)]).toEqual([
    4, 4, 8,
  ]);
  expect([await begunAfterFinishing(2, 3, 4), await begunAfterFinishing(5)]).toEqual([8, 10]);
  running.forEach((finish) => finish());
});

test.each([
  ['{"a":[1]}', { a: [1] }],
  ["42", 42],
  ["true", true],
  ['"q"', "q"],
  ["007", "007"],
  ["é ☃ <&>", "é ☃ <&>"],
  ["", ""],
])("the text %j arrives as %j", async (text, value) => {
  const handler = jest.fn();
  await (await runApp(onOrders(handler), { messages: [text] })).emulator.settled();
  expect(handler.mock.calls.map(([input]) => input)).toEqual([value]);
});

test("bytes need a binary trigger", async () => {
  const messages = [Buffer.of(0xff, 0)];
  const [binary, plain] = [jest.fn(), jest.fn()];
  const first = await runApp(
    onOrders(binary, () => ({ dataType: "binary" })),
    { messages },
  );
  await first.emulator.settled();
  expect([...binary.mock.calls[0][0]]).toEqual([0xff, 0]);
  const second = await runApp(onOrders(plain), { messages });
  await second.emulator.settled();
  expect([plain.mock.calls, await second.bodiesIn("orders-poison")]).toEqual([[], messages]);
});

test("text that is not base64 goes to poison unrun, and that is found", async () => {
  const handler = jest.fn();
  const { emulator, app } = await runApp(onOrders(handler));
  await emulator.queue("orders").send('{"id":1}');
  await emulator.settled();
  expect(handler).not.toHaveBeenCalled();
  expect(await emulator.queue("orders-poison").messages()).toMatchObject([{ text: '{"id":1}' }]);
  expect(await emulator.findings()).toMatchObject([{ kind: "not-base64", queue: "orders" }]);
  expect(app.logs[0].text).toContain("Message decoding has failed!");
});

test("the metadata has the message's fields, and the body's properties over them", async () => {
  const seen: Record<string, unknown>[] = [];
  const body = { ID: "own", Total: 3, Customer: { Name: "A" }, lines: [1], none: null };
  const { emulator } = await runApp(
    onOrders((_, context) => void seen.push(context.triggerMetadata)),
    { messages: ["plain", JSON.stringify(body)] },
  );
  await emulator.settled();
  const [{ id }] = await emulator.trace(base64("plain"));
  const time = expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\+00:00$/);
  const common = {
    dequeueCount: 1,
    insertionTime: time,
    expirationTime: time,
    nextVisibleTime: time,
    popReceipt: expect.any(String),
  };
  expect(seen).toEqual([
    { ...common, id, queueTrigger: "plain" },
    {
      ...common,
      id: "own",
      total: 3,
      customer: { name: "A" },
      queueTrigger: expect.objectContaining({ total: 3 }),
    },
  ]);
});

test.each([
  [{ settings: { "AzureWebJobs.process.Disabled": "TRUE" } }, {}],
  [{ settings: { AzureWebJobs_process_Disabled: 1 } }, {}],
  [{}, { functions: ["other"] }],
])("a function is disabled by %j and %j", async (options, host) => {
  const { emulator, app, textsIn } = await runApp(onOrders(fail), { messages: ["a"], options, host });
  await emulator.settled();
  expect([await textsIn("orders"), await emulator.requests()]).toEqual([["a"], []]);
  expect(app.functions).toEqual([{ name: "process", trigger: "queueTrigger", state: "disabled" }]);
});

test("hooks run in order, and can change the input, the outcome and the logs", async () => {
  const events: unknown[] = [];
  const { emulator, app, textsIn } = await runApp(
    (library) => {
      const { hook } = library.app;
      hook.appStart(({ hookData }) => void (hookData.word = "kept"));
      hook.appTerminate(({ hookData }) => void events.push(`terminate ${hookData.word}`));
      hook.preInvocation(
        (context) => void ((context.hookData.input = context.inputs[0]), (context.inputs = ["changed"])),
      );
      hook.preInvocation(() => void events.push("disposed")).dispose();
      hook.postInvocation((context) => {
        events.push(`post ${context.hookData.input} ${context.error.message}`);
        context.invocationContext.log("secret");
        Object.assign(context, { error: null, result: "rescued" });
      });
      hook.log((context) => void (context.message = context.message.replace("secret", "***")));
      onOrders(
        (input) => (events.push(input), fail()),
        ({ output }) => ({ return: output.storageQueue({ queueName: "out" }) }),
      )(library);
    },
    { messages: ["a"] },
  );
  await emulator.settled();
  await app.stop();
  expect(events).toEqual(["changed", "post a no", "terminate kept"]);
  expect(await textsIn("out")).toEqual(["rescued"]);
  expect(app.logs).toEqual([{ level: "information", text: "***", function: "process" }]);
});

test("hooks of one kind are awaited one by one, in the order registered", async () => {
  const events: string[] = [];
  const { emulator } = await runApp(
    (library) => {
      for (const name of ["appStart", "preInvocation", "postInvocation"]) {
        library.app.hook[name](() => new Promise(setImmediate).then(() => events.push("first")));
        library.app.hook[name](() => events.push("second"));
      }
      onOrders(jest.fn())(library);
    },
    { messages: ["a"] },
  );
  await emulator.settled();
  expect(events).toEqual(["first", "second", "first", "second", "first", "second"]);
});

test.each([
  [56, { leased: 0 }],
  [57, { leased: 1 }],
])("a message that fails in a queue whose name has %i characters leaves %j", async (length, counts) => {
  const queueName = "q".repeat(length);
  const { emulator, app } = await runApp(onOrders(fail, () => ({ queueName })));
  await emulator.seed({ queues: { [queueName]: { messages: [base64("a")] } } });
  await emulator.clock.run("1m");
  expect(await emulator.queue(queueName).counts()).toMatchObject({ ...counts, ready: 0 });
  expect(app.logs.filter(({ level }) => level === "error")).toHaveLength(length === 56 ? 5 : 1);
});

test("a preInvocation hook that throws fails the attempt, with no handler and no postInvocation", async () => {
  const ran = jest.fn();
  const { emulator, textsIn } = await runApp(
    (library) => (
      library.app.hook.preInvocation(fail),
      library.app.hook.postInvocation(ran),
      onOrders(ran)(library)
    ),
    { messages: ["a"] },
  );
  await emulator.settled();
  expect([ran.mock.calls, await textsIn("orders-poison")]).toEqual([[], ["a"]]);
});

test("stop lets a running invocation finish, and takes no more", async () => {
  const [began, done] = [deferred(), deferred()];
  const { emulator, app, textsIn } = await runApp(
    onOrders(() => (began.resolve(), done.promise)),
    { messages: ["a"] },
  );
  await began.promise;
  const stopping = app.stop();
  await emulator.queue("orders").send(base64("b"));
  done.resolve();
  await stopping;
  expect(await emulator.queue("orders").counts()).toMatchObject({ ready: 1, total: 1 });
  expect(await textsIn("orders")).toEqual(["b"]);
});

test("an error that the app leaves unhandled is a crash, after which it is loaded again", async () => {
  let loads = 0;
  const { emulator, app } = await runApp(
    (library) => {
      const isFirst = ++loads === 1;
      onOrders(() => isFirst && new Promise(() => setTimeout(fail, 1)))(library);
    },
    { messages: ["a"] },
  );
  await emulator.settled();
  expect([loads, (await emulator.queue("orders").counts()).total]).toEqual([2, 0]);
  expect(app.logs).toEqual([{ level: "critical", text: "The app crashed: no" }]);
});

test("a delete that fails for good ends the app, as it ends the host", async () => {
  const { emulator } = await runApp(onOrders(() => {}));
  await emulator.faults.add({ operation: "DeleteMessage", error: "InternalError", calls: 1 });
  await emulator.queue("orders").send(base64("a"));
  await emulator.settled();
  expect(await emulator.requests({ refused: true })).toHaveLength(6);
  await eventually(async () =>
    expect((await emulator.findings()).map(({ kind }) => kind)).toContain("worker-crash"),
  );
});

test("a failed test is told what the app logged and threw", async () => {
  const { emulator } = await runApp(
    onOrders((_, context) => (context.log("one\ntwo"), fail())),
    { messages: ["a"] },
  );
  await emulator.settled();
  expect(await emulator.postmortem()).toContain(
    'functions 1 logged: one\\ntwo\nfunctions 1 process("a") threw no',
  );
});
