// How queues and sandboxes are named and addressed.
import { SQS } from "@aws-sdk/client-sqs";
import { QueueClient } from "@azure/storage-queue";
import { connect, type Emulator, explore } from "../../src";
import { afterThisTest, start } from "../support/emulator";

const ALL = { sqs: true, beanstalkd: true, ironmq: true };

function sqsOf({ sqs: { clientConfig } }: Pick<Emulator, "sqs">, region = "us-east-1") {
  const sqs = new SQS({ ...clientConfig, region });
  afterThisTest(() => sqs.destroy());
  return sqs;
}

describe("a queue's url", () => {
  test.each<[string, (emulator: Emulator) => Emulator | Promise<Emulator>]>([
    ["the server", (emulator) => emulator],
    ["a sandbox", (emulator) => emulator.sandbox()],
    ["a connection", (emulator) => connect(emulator.url)],
    ["a connection by another name", ({ url }) => connect(url.replace("127.0.0.1", "localhost"))],
    ["a connection to a sandbox", async (emulator) => connect((await emulator.sandbox()).url)],
  ])("is the SDK's on %s, before the queue exists and after", async (_, handleOf) => {
    const emulator = await handleOf((await start(ALL)).emulator);
    const urls = () => [emulator.queue("orders").url, emulator.sqs.queue("orders").url];
    const before = urls();
    const azure = new QueueClient(emulator.connectionString, "orders");
    await azure.create();
    const { QueueUrl } = await sqsOf(emulator).createQueue({ QueueName: "orders" });
    expect([before, urls()]).toEqual([
      [azure.url, QueueUrl],
      [azure.url, QueueUrl],
    ]);
    const far = await sqsOf(emulator, "eu-west-1").createQueue({ QueueName: "far" });
    expect(emulator.queue("far", { region: "eu-west-1" }).url).toBe(far.QueueUrl);
  });

  test("is that of the one service that has the queue", async () => {
    const { emulator: server } = await start(ALL);
    for (const emulator of [server, await server.sandbox()]) {
      const { QueueUrl } = await sqsOf(emulator).createQueue({ QueueName: "jobs" });
      expect(emulator.queue("jobs").url).toBe(QueueUrl);
      await emulator.ironmq.queue("jobs").create();
      expect(() => emulator.queue("jobs").url).toThrow("Name one: sqs or ironmq");
    }
  });

  test("honours the account, and refuses one that does not exist", async () => {
    const accounts = ["shop", "mail"].map((name) => ({ name, key: "c2VjcmV0" }));
    const { emulator } = await start({ accounts, sqs: true });
    const { url } = new QueueClient(emulator.account("mail").connectionString, "orders");
    expect(emulator.queue("orders", { account: "mail" }).url).toBe(url);
    expect(emulator.queue("jobs", { account: "000000000000" }).url).toBe(emulator.sqs.queue("jobs").url);
    expect(() => emulator.queue("orders", { account: "nobody" }).url).toThrow("nobody");
    expect(() => emulator.sqs.queue("jobs", { account: "123" }).url).toThrow("123");
    expect(() => emulator.queue("jobs", { protocol: "ironmq" }).url).toThrow("IronMQ is off");
  });

  test("leads to an IronMQ queue, and a tube has none", async () => {
    const { emulator } = await start(ALL);
    const queue = emulator.ironmq.queue("a b/c%");
    await queue.create();
    const headers = { authorization: `OAuth ${emulator.ironmq.clientConfig.token}` };
    expect(await (await fetch(queue.url, { headers })).json()).toMatchObject({ queue: { name: "a b/c%" } });
    expect(() => emulator.beanstalkd.queue("mail").url).toThrow("Beanstalkd has no URL for a queue");
  });

  test("serves a worker", async () => {
    const { emulator } = await start({ sqs: true, seed: { sqs: { queues: ["jobs"] } } });
    const urls = await new Promise((resolve) =>
      emulator.startWorkers(async (worker) =>
        resolve([
          worker.sqs.queue("jobs").url,
          (await sqsOf(worker).getQueueUrl({ QueueName: "jobs" })).QueueUrl,
        ]),
      ),
    );
    expect(urls).toEqual(Array(2).fill(`${emulator.sqs.url}/000000000000/jobs`));
  });
});

test.each([
  ["beanstalkd", [".", "..", "...", "a/b", "../..", "a+b"]],
  ["ironmq", [".", "..", "@..", "@@..", "%2E%2E", "100%", "a b+c?#"]],
] as const)("%s's queues are told apart over HTTP, whatever their names", async (protocol, names) => {
  const emulator = await connect((await start(ALL)).emulator.url);
  for (const name of names) {
    await emulator.queue(name, { protocol }).create();
    await emulator.queue(name).send(name);
  }
  for (const name of names) {
    expect(await emulator.queue(name).info()).toMatchObject({ name });
    expect(await emulator.queue(name).messages()).toMatchObject([{ text: name }]);
    await emulator.queue(name).delete();
  }
  await expect(emulator.queue("").delete()).rejects.toMatchObject({ code: "NotFound" });
});

describe("a sandbox's name", () => {
  test("is kept, given to a handle that connects, and handed on", async () => {
    const { emulator } = await start();
    const sandbox = await emulator.sandbox({ name: "checkout <b>é</b>" });
    const others = [
      await connect(sandbox.url),
      await sandbox.sandbox(),
      await emulator.sandbox({ name: " " }),
    ];
    await sandbox.reset();
    expect([emulator, sandbox, ...others].map(({ name }) => name)).toEqual([
      undefined,
      ...Array(3).fill("checkout <b>é</b>"),
      undefined,
    ]);
  });

  test("is cut if it is long, and must be text", async () => {
    const { emulator } = await start();
    expect((await emulator.sandbox({ name: "a".repeat(9000) })).name).toBe(`${"a".repeat(300)}…`);
    await expect(emulator.sandbox({ name: 7 as never })).rejects.toThrow(/name/);
  });

  test("tells which run of a search it is", async () => {
    const names = new Set();
    await explore(
      async (emulator) => {
        names.add(emulator.name);
        await emulator.queue("orders").create();
        await new QueueClient(emulator.connectionString, "orders", emulator.clientOptions).sendMessage("a");
      },
      { effects: ["lost-reply"], maxFaults: 1 },
    );
    expect([...names]).toContain("run 1, no fault");
    expect([...names].at(-1)).toMatch(/^run \d+, azure:PutMessage:orders:1:lost-reply$/);
  });
});
