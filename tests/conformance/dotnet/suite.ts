import { DEVELOPMENT_ACCOUNT } from "../../../src/protocols/azure/accounts";
import { countOf, eventually, peekTexts, start, startWithQueue } from "../../support/emulator";
import { dotnet, type Program, runScenario, startScenario } from "./programs";
import { CASES, lettersOf, type Outcome, outcomeInRunner, RENEWAL, startRealTrigger } from "./trigger-table";

const base64 = (text: string) => Buffer.from(text).toString("base64");

async function startWithTokens(): Promise<string[]> {
  const { url, clientOptions, credential } = (await start({ oauth: true })).emulator;
  const { token } = await credential.getToken("https://storage.azure.com/.default");
  return [url, clientOptions.tlsOptions!.ca, token];
}

beforeAll(() => dotnet("build", "--disable-build-servers", "-maxCpuCount:1"));

// Its five minutes pass while the other tests run.
let realRenewal: () => Promise<Outcome>;
beforeAll(async () => void (realRenewal = await startRealTrigger(RENEWAL)));

test("the C# is formatted", () => dotnet("format", "--verify-no-changes", "--no-restore"));

describe.each<Program>(["Newest", "Oldest"])("the %s Azure.Storage.Queues", (program) => {
  test.each(["operations", "sas"])("%s", async (scenario) => {
    const { emulator } = await start({ strict: true });
    await runScenario(program, scenario, emulator.connectionString);
  });

  test("the secondary", async () => {
    await runScenario(program, "secondary", (await start()).emulator.url, DEVELOPMENT_ACCOUNT.key);
  });

  test("a token over HTTPS", async () => runScenario(program, "token", ...(await startWithTokens())));

  const runWithEndpoint = async (endpoint: string) => {
    const { url, connectionString } = (await start()).emulator;
    const renamed = connectionString.replace(`QueueEndpoint=${url}`, `QueueEndpoint=${endpoint}`);
    expect(renamed).toContain(endpoint);
    await runScenario(program, "host", renamed, new URL(url).port);
  };

  test.each(["http://queuestone:10001/devstoreaccount1", "http://devstoreaccount1.queue.localhost:4000"])(
    "the endpoint %s",
    runWithEndpoint,
  );

  test("a container's name on another port, where the SDK drops the account, is explained", () =>
    expect(runWithEndpoint("http://queuestone:4000/devstoreaccount1")).rejects.toThrow(
      "Some SDKs drop the account from the path",
    ));

  test("a retry after a lost reply sends twice, and that is found", async () => {
    const { emulator, queue } = await startWithQueue();
    await emulator.faults.add({ operation: "PutMessage", dropResponse: true, attempts: 1 });
    await runScenario(program, "send", emulator.connectionString);
    expect(await peekTexts(queue)).toEqual(["order 42", "order 42"]);
    expect(await emulator.findings()).toMatchObject([{ kind: "sent-twice", count: 1 }]);
  });
});

test("a user delegation SAS", async () => runScenario("Newest", "delegation", ...(await startWithTokens())));

describe("the queue trigger", () => {
  async function startTrigger({ emulator, service, queue }, ...settings: string[]) {
    const host = startScenario("trigger", `AzureWebJobsStorage=${emulator.connectionString}`, ...settings);
    return {
      ...host,
      poison: service.getQueueClient("orders-poison"),
      hasRun: (...lines: string[]) => eventually(() => expect(host.lines.toSorted()).toEqual(lines)),
      hasEmptiedQueue: () => eventually(async () => expect(await countOf(queue)).toBe(0)),
    };
  }

  async function triggerOn(
    texts: string[],
    { rule = undefined as object | undefined, settings = [""] } = {},
  ) {
    const started = await startWithQueue();
    await started.emulator.queue("orders").send(texts);
    if (rule) await started.emulator.faults.add(rule);
    return { ...started, ...(await startTrigger(started, ...settings)) };
  }

  test("runs each message once, and deletes it", async () => {
    const texts = Array.from({ length: 40 }, (_, index) => `order ${index + 10}`);
    const { emulator, hasRun, hasEmptiedQueue, stop } = await triggerOn(texts.map(base64));
    await hasEmptiedQueue();
    await stop();
    await hasRun(...texts.map((text) => `${text} 1`));
    expect([await emulator.requests({ refused: true }), await emulator.findings()]).toEqual([[], []]);
  });

  test("takes a failing message to poison after five runs", async () => {
    const { emulator, poison, hasRun, hasEmptiedQueue } = await triggerOn([base64("fail")]);
    await hasEmptiedQueue();
    await hasRun("fail 1", "fail 2", "fail 3", "fail 4", "fail 5");
    expect([await peekTexts(poison), await emulator.findings()]).toEqual([[base64("fail")], []]);
  });

  test("takes text that is not base64 to poison unrun, and that is found", async () => {
    const plain = ['{"order":42}', '{"order":42}', "abc"];
    const { emulator, poison, hasRun, hasEmptiedQueue } = await triggerOn([...plain, base64("good")]);
    await hasEmptiedQueue();
    await hasRun("good 1");
    expect(await peekTexts(poison)).toEqual(plain);
    expect(await emulator.findings()).toMatchObject([{ kind: "not-base64", queue: "orders", count: 3 }]);
  });

  test("is not blamed for plain text when it expects that, even if it gives up at once", async () => {
    const settings = ["MessageEncoding=None", "MaxDequeueCount=1"];
    const { emulator, poison, hasEmptiedQueue, stop } = await triggerOn(["give up at once"], { settings });
    await hasEmptiedQueue();
    await stop();
    expect([await peekTexts(poison), await emulator.findings()]).toEqual([["give up at once"], []]);
  });

  test("waits for a missing queue, and does not create it", async () => {
    const started = await start();
    const { emulator, queue } = started;
    const { hasRun } = await startTrigger(started);
    await eventually(async () =>
      expect((await emulator.requests({ refused: true })).length).toBeGreaterThan(1),
    );
    expect(await queue.exists()).toBe(false);
    await queue.create();
    await queue.sendMessage(base64("late"));
    await hasRun("late 1");
  });

  test("at shutdown, deletes what its function finishes and releases what that gives up", async () => {
    const texts = ["finish at shutdown", "give up at shutdown"];
    const { emulator, queue, hasRun, stop } = await triggerOn(texts.map(base64));
    await hasRun(...texts.map((text) => `${text} 1`));
    await stop();
    expect([await countOf(queue), await peekTexts(queue)]).toEqual([1, [base64(texts[1])]]);
    expect(await emulator.findings()).toEqual([]);
  });

  describe("gives one request id to several calls, and a rule for one call", () => {
    const operationsHit = async (emulator) =>
      (await emulator.requests()).filter(({ fault }) => fault).map(({ operation }) => operation);

    test("hits all six attempts of the first, and no other", async () => {
      const rule = { error: "ServerBusy", calls: 1 };
      const { emulator, hasRun } = await triggerOn([base64("a")], { rule });
      await hasRun("a 1");
      expect(await operationsHit(emulator)).toEqual(Array(6).fill("GetQueueMetadata"));
    });

    test("does not hit the put that follows a missing poison queue", async () => {
      const rule = { operation: "PutMessage", latency: "1ms", calls: 1 };
      const { emulator, hasEmptiedQueue } = await triggerOn(["{}"], { rule });
      await hasEmptiedQueue();
      expect(await operationsHit(emulator)).toEqual(["PutMessage"]);
    });
  });

  test("a retried put to poison is told from the next message's put, with the same id and text", async () => {
    const rule = { operation: "PutMessage", dropResponse: true, after: 1, attempts: 1 };
    const { emulator, poison, hasEmptiedQueue } = await triggerOn(["{}", "{}"], { rule });
    await hasEmptiedQueue();
    expect(await countOf(poison)).toBe(3);
    expect(await emulator.findings()).toMatchObject([
      { kind: "not-base64", queue: "orders", count: 2 },
      { kind: "sent-twice", queue: "orders-poison", count: 1 },
    ]);
  });
});

test("Orleans' streams deliver each event in order, and delete it", async () => {
  const { emulator, service } = await start();
  const { lines, stop } = startScenario("orleans", emulator.connectionString);
  await eventually(() => expect(lines).toContain("delivered"), 120_000);
  const queues = ["stream-0", "stream-1"].map((name) => service.getQueueClient(name));
  await eventually(async () => expect(await Promise.all(queues.map(countOf))).toEqual([0, 0]), 40_000);
  await stop();
  expect((await emulator.transactions()).operations).toMatchObject({
    DeleteMessage: { count: 50, refused: 0 },
  });
});

test("AWSSDK.SQS does every operation", async () => {
  const credentials = { accessKeyId: "AKIDEXAMPLE", secretAccessKey: "secret" };
  const { emulator } = await start({ sqs: { credentials } });
  await runScenario("Newest", "sqs", emulator.sqs.url, ...Object.values(credentials));
});

describe("queuestone/functions does as the real trigger does", () => {
  test.each(Object.entries({ ...CASES, "a lease is renewed after five minutes": RENEWAL }))(
    "%s",
    async (_, given) => {
      const real = await (given === RENEWAL ? realRenewal : await startRealTrigger(given))();
      expect(lettersOf(real)).toBe(given.calls);
      expect(await outcomeInRunner(given)).toEqual(real);
    },
  );
});
