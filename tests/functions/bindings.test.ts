import { afterThisTest } from "../support/emulator";
import { base64, onOrders, runApp } from "./support";

const toQueue =
  (queueName = "out") =>
  ({ output }) => ({ return: output.storageQueue({ queueName }) });

async function outputsOf(value: unknown, given = {}) {
  const started = await runApp(
    onOrders(() => value, toQueue()),
    { messages: ["a"], ...given },
  );
  await started.emulator.seed({ queues: ["out"] });
  await started.emulator.settled();
  return started;
}

test.each([
  ["text", ["text"]],
  ["", [""]],
  [0, ["0"]],
  [1.5, ["1.5"]],
  [true, ["True"]],
  [null, []],
  [undefined, []],
  [[], []],
  [{ a: { b: 1 } }, ['{\n  "a": {\n    "b": 1\n  }\n}']],
  [
    ["x", 2, { a: 1 }, [3]],
    ["x", "2", '{\n  "a": 1\n}', "[\n  3\n]"],
  ],
  [' ["x", "y"] ', ["x", "y"]],
  ['{"n":12345678901234567890}', ['{\n  "n": 12345678901234567890\n}']],
  ["[half", ["[half"]],
  [Buffer.from("[1,2]"), ["[1,2]"]],
])("the output %j is sent as %j", async (value, texts) => {
  expect(await (await outputsOf(value)).textsIn("out")).toEqual(texts);
});

test.each([
  ["[not json]", "must be JSON"],
  ["x".repeat(50_000), "413"],
])("an output that cannot be sent fails the attempt", async (value, reason) => {
  const { app, textsIn } = await outputsOf(value);
  expect([await textsIn("out"), await textsIn("orders-poison")]).toEqual([[], ["a"]]);
  expect(app.logs[0].text).toContain(reason);
});

test("without an encoding, text goes in and out as it is", async () => {
  const { emulator } = await outputsOf("<a> & b", { queues: { messageEncoding: "None" } });
  expect(await emulator.queue("out").messages()).toMatchObject([{ text: "<a> & b" }]);
});

test("outputs precede the delete, and one that is set before a throw is lost", async () => {
  let extra;
  const { emulator, operations, textsIn } = await runApp(
    onOrders(
      (_, context) => {
        const count = context.triggerMetadata.dequeueCount;
        context.extraOutputs.set(extra, `attempt ${count}`);
        if (count === 1) throw new Error("no");
      },
      ({ output }) => ({ extraOutputs: [(extra = output.storageQueue({ queueName: "out" }))] }),
    ),
    { messages: ["a"] },
  );
  await emulator.settled();
  expect(await textsIn("out")).toEqual(["attempt 2"]);
  expect((await operations()).filter((name) => !name.startsWith("Get"))).toEqual([
    "UpdateMessage",
    "PutMessage",
    "CreateQueue",
    "PutMessage",
    "DeleteMessage",
  ]);
});

test.each([
  ["%PREFIX%-{REGION}", /^shop-north$/],
  ["{customer.tier}-{dequeueCount}", /^gold-1$/],
  ["%Nested:Name%", /^deep$/],
  ["{sys.methodName}-{rand-guid}", /^process-[0-9a-f-]{36}$/],
  ["at-{datetime}", /^at-\d{4}-\d\d-\d\dt\d\d-\d\d-\d\dz$/],
])("the name %s is filled in", async (template, expected) => {
  const { emulator } = await runApp(
    onOrders(() => "x", toQueue(template)),
    {
      messages: ['{"region":"North","customer":{"Tier":"gold"}}'],
      options: { settings: { PREFIX: "Shop", Nested__Name: "deep" } },
    },
  );
  await emulator.settled();
  const filled = (await emulator.queues()).filter(({ name }) => name !== "orders");
  expect(filled).toMatchObject([{ name: expect.stringMatching(expected), counts: { ready: 1 } }]);
});

test.each([
  ["{missing}", "No value for named parameter 'missing'."],
  ["{name}", '"a/b" is no name for a queue'],
])("the name %s fails the attempt", async (template, reason) => {
  const { emulator, app } = await runApp(
    onOrders(() => "x", toQueue(template)),
    { messages: ['{"name":"a/b"}'] },
  );
  await emulator.settled();
  expect(app.logs[0].text).toContain(reason);
  expect((await emulator.queues()).map(({ name }) => name)).toEqual(["orders", "orders-poison"]);
});

test.each([
  [{ queueName: "%NONE%" }, "'%NONE%' does not resolve to a value."],
  [{ queueName: "a%b" }, "The '%' at position 1 does not have a closing '%'"],
  [{ queueName: "{name}" }, '"{name}" is no name for a queue'],
  [{ connection: "Other" }, "Storage account connection string 'AzureWebJobsOther' does not exist."],
  [{ connection: "AccountName=a;AccountKey=secret" }, /^(?!.*secret).*names a setting/],
])("the trigger %j cannot start", async (trigger, message) => {
  const starting = runApp(onOrders(jest.fn(), () => trigger));
  await expect(starting).rejects.toThrow('The function "process" cannot start');
  await expect(starting).rejects.toThrow(message);
});

describe("another kind of binding", () => {
  const withBlobs = (handler) => (library) => {
    const input = library.input.storageBlob({ path: "%BOX%/{id}.json", connection: "" });
    const output = library.output.cosmosDB({ containerName: "done", connection: "Cosmos" });
    const use = (order, context) => handler(context.extraInputs.get(input));
    onOrders(use, () => ({ extraInputs: [input], return: output }))(library);
  };
  const settings = { BOX: "box" };
  beforeEach(() => {
    jest.spyOn(console, "error").mockImplementation(() => {});
    afterThisTest(() => jest.restoreAllMocks());
  });

  test.each([
    ["settled", (emulator) => emulator.settled()],
    ["clock.run", (emulator) => emulator.clock.run("1m")],
  ])("fails %s by its name, and takes no message to poison", async (_, wait) => {
    const handler = jest.fn();
    const { emulator, operations } = await runApp(withBlobs(handler), { messages: ['{"id":1}'] });
    await expect(wait(emulator)).rejects.toThrow(
      '"process" uses an input binding of the type "blob", which is unsupported',
    );
    expect(handler).not.toHaveBeenCalled();
    expect((await operations()).filter((name) => !name.startsWith("Get"))).toEqual([]);
    expect(console.error).toHaveBeenCalledWith(expect.stringContaining('"blob"'));
  });

  test("is no obstacle as an output until it gets a value", async () => {
    const options = {
      settings,
      bindings: { blob: ({ options }) => (options.path === "box/2.json" ? "x" : undefined) },
    };
    const { emulator } = await runApp(
      withBlobs((blob) => blob),
      { messages: ['{"id":1}'], options },
    );
    await emulator.settled();
    await emulator.queue("orders").send(base64('{"id":2}'));
    await expect(emulator.settled()).rejects.toThrow('output binding of the type "cosmosDB"');
  });

  test("can have a stand-in", async () => {
    const cosmosDB = jest.fn();
    const options = {
      settings,
      bindings: { blob: async ({ options }) => ({ from: options.path }), cosmosDB },
    };
    const { emulator } = await runApp(
      withBlobs((blob) => blob),
      { messages: ['{"id":1}'], options },
    );
    await emulator.settled();
    expect(cosmosDB.mock.calls).toEqual([
      [
        {
          direction: "out",
          options: { containerName: "done", connection: "Cosmos" },
          value: { from: "box/1.json" },
        },
      ],
    ]);
  });

  test("as a trigger is named at the start, and by invoke", async () => {
    const { app } = await runApp(({ app }) => app.serviceBusQueue("bus", { queueName: "q", handler() {} }));
    const text = expect.stringContaining('"serviceBusTrigger", which is unsupported');
    expect(app.logs).toEqual([{ level: "warning", function: "bus", text }]);
    await expect(app.invoke("bus")).rejects.toMatchObject({ message: text });
  });
});
