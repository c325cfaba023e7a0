// Work that is too large for one step.
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { QueueClient } from "@azure/storage-queue";
import { runBin } from "../support/bin";
import { stalker } from "../support/beanstalkd";
import {
  countOf,
  eventually,
  start,
  startWithQueue,
  STORES,
  temporaryFolder,
  WAYS,
} from "../support/emulator";
import { copyOf, healthOf, holdWrites, interceptWrites } from "../support/folder";
import { startSqs } from "../support/sqs";

const numbered = (count: number, prefix = "m") =>
  Array.from({ length: count }, (_, index) => `${prefix}${index}`);
const textsIn = async (queue) => (await queue.messages()).map(({ text }) => text);

/** The folder as a kill would have left it before each write of `work`. */
async function foldersDuring(location: string, work: () => Promise<unknown>) {
  const copies: string[] = [];
  const restore = interceptWrites((write) => (copies.push(copyOf(location)), write()));
  await work();
  restore();
  return copies;
}

/** Does `meddle` between the checks of `work` and its first change, on disk. */
async function beforeFirstChange<Result>(work: () => Promise<Result>, meddle: () => Promise<unknown>) {
  let meddling: Promise<unknown>;
  const restore = interceptWrites((write) => ((meddling ??= meddle()), sleep(100).then(write)));
  const working = work().catch((error) => error);
  await eventually(async () => expect(meddling).toBeDefined());
  await meddling;
  restore();
  return working;
}

async function untilFilling(emulator, name: string) {
  const total = async () => (await emulator.queues()).find((one) => one.name === name)?.counts.total ?? 0;
  for (let looks = 0; looks < 10_000 && (await total()) === 0; looks++);
  expect(await total()).toBeLessThan(20_000);
}

/** What `look` finds in each, with repeats left out. */
async function outcomesOf(folders: string[], look: (emulator) => Promise<unknown>) {
  const outcomes = new Map();
  for (const location of folders) {
    const { emulator } = await start({ location, sqs: true });
    const outcome = await look(emulator);
    outcomes.set(JSON.stringify(outcome), outcome);
    expect(await healthOf(emulator)).toEqual({ status: "ok" });
    await emulator.stop();
  }
  return [...outcomes.values()];
}

test("a kill leaves all of a large send or none, and no duplicate id without its message", async () => {
  const location = temporaryFolder();
  const { emulator, create } = await startSqs({ location });
  await create("jobs.fifo");
  const texts = numbered(2500);
  const messages = [...texts, "m0"].map((text) => ({ text, group: "g" }));
  const folders = await foldersDuring(location, async () =>
    expect(await emulator.queue("jobs.fifo").send(messages)).toBe(2500),
  );
  const outcomes = await outcomesOf(folders, async (reopened) => {
    const queue = reopened.queue("jobs.fifo");
    return [await textsIn(queue), await queue.send(messages.slice(0, 1))];
  });
  expect(outcomes).toEqual([
    [[], 1],
    [texts, 0],
  ]);
});

test("a kill leaves all of a large seed or none, even if a protocol is off at the next start", async () => {
  const location = temporaryFolder();
  const { emulator } = await startSqs({ location });
  await emulator.clock.freeze();
  await emulator.seed({ queues: { old: { metadata: { team: "a" } } } });
  const before = await emulator.export();
  const lasting = numbered(1200).map((text) => ({ text, ttl: "never" }));
  const seed = {
    queues: { old: { metadata: { team: "b" }, messages: lasting } },
    sqs: { queues: numbered(500, "q") },
  };
  const folders = await foldersDuring(location, () => emulator.seed(seed));
  for (const folder of folders) await (await start({ location: folder })).emulator.stop();
  expect(await outcomesOf(folders, (reopened) => reopened.export())).toEqual([
    before,
    await emulator.export(),
  ]);
});

test("a large send whose write fails half way is finished once the store is back", async () => {
  const { emulator } = await startWithQueue({ location: temporaryFolder() });
  const orders = emulator.queue("orders");
  let hasBegun = false;
  await emulator.watch(() => (hasBegun = true), { queue: "orders", changes: true });
  const restore = interceptWrites((write) =>
    hasBegun ? Promise.reject(new Error("No space left")) : write(),
  );
  await expect(orders.send(numbered(4500))).rejects.toThrow(/No space left\. Do not repeat/);
  restore();
  await eventually(async () => expect(await textsIn(orders)).toEqual(numbered(4500)));
});

test("a kill leaves all of a large reset or none", async () => {
  const location = temporaryFolder();
  const { emulator } = await start({ location, seed: { queues: numbered(3500, "queue-") } });
  const folders = await foldersDuring(location, () => emulator.reset());
  expect(await outcomesOf(folders, async (reopened) => (await reopened.queues()).length)).toEqual([3500, 0]);
});

test("a large seed fills the queues that clients make meanwhile, and keeps what they set", async () => {
  const { emulator, create, sqs, url } = await startSqs({ location: temporaryFolder() });
  const orders = new QueueClient(emulator.connectionString, "orders");
  const jobs = { attributes: { VisibilityTimeout: 7 }, messages: numbered(5000) };
  await beforeFirstChange(
    () => emulator.seed({ queues: ["orders"], sqs: { queues: { jobs } } }),
    () => Promise.all([orders.create({ metadata: { team: "shop" } }), create("jobs", { DelaySeconds: "9" })]),
  );
  const { Attributes } = await sqs.getQueueAttributes({ QueueUrl: url("jobs"), AttributeNames: ["All"] });
  expect(Attributes).toMatchObject({
    ApproximateNumberOfMessages: "5000",
    VisibilityTimeout: "7",
    DelaySeconds: "9",
  });
  expect((await orders.getProperties()).metadata).toEqual({ team: "shop" });
});

test("a large send to a queue that goes before it begins is refused, for good", async () => {
  const location = temporaryFolder();
  const { emulator, queue } = await startWithQueue({ location });
  const sending = () => emulator.queue("orders").send(numbered(5000));
  expect((await beforeFirstChange(sending, () => queue.delete())).code).toBe("NotFound");
  await queue.create();
  await emulator.stop();
  expect(await outcomesOf([location], (reopened) => textsIn(reopened.queue("orders")))).toEqual([[]]);
});

test("a tube that is emptied and left during a large send gets the rest", async () => {
  const { emulator } = await start({ location: temporaryFolder(), beanstalkd: true });
  const worker = await stalker(emulator.beanstalkd);
  await worker.say("watch mail");
  await emulator.seed({ beanstalkd: { queues: ["other"] } });
  const mail = emulator.queue("mail");
  const sending = mail.send(Array(300).fill("x".repeat(60_000)));
  await untilFilling(emulator, "mail");
  const release = holdWrites();
  await sleep(50);
  const moving = mail.moveTo("other");
  worker.socket.destroy();
  await sleep(50);
  release();
  await moving;
  await sending;
  const totals = (await emulator.queues()).map(({ counts }) => counts.total);
  expect(totals.reduce((sum, total) => sum + total)).toBe(300);
});

describe.each(STORES)("in $store", ({ options }) => {
  test("two large seeds that skip what exists fill a queue once", async () => {
    const { emulator } = await start(options());
    const seed = () =>
      emulator.seed({ queues: { jobs: { messages: numbered(1200) } } }, { skipExisting: true });
    const results = await Promise.all([seed(), seed()]);
    expect(results.map(({ createdQueues }) => createdQueues).sort()).toEqual([0, 1]);
    expect(await textsIn(emulator.queue("jobs"))).toEqual(numbered(1200));
  });

  test.each([
    ["clear", (queue) => queue.clearMessages()],
    ["deletion", (queue) => queue.delete().then(() => queue.create())],
  ])("a %s during a large send takes all of it", async (_, wipe) => {
    const { emulator, queue } = await startWithQueue(options());
    const sending = emulator.queue("orders").send(numbered(40_000));
    await untilFilling(emulator, "orders");
    await wipe(queue);
    expect([await sending, await countOf(queue)]).toEqual([40_000, 0]);
  });

  test("other clients are served during a large seed, and what they change stays", async () => {
    const { emulator, queue } = await startWithQueue(options());
    const seeding = emulator.seed({
      queues: { first: { messages: numbered(20_000) }, orders: { messages: ["a"] } },
    });
    await untilFilling(emulator, "first");
    await queue.setMetadata({ team: "shop" });
    await untilFilling(emulator, "first");
    await seeding;
    expect([(await queue.getProperties()).metadata, await countOf(queue)]).toEqual([{ team: "shop" }, 1]);
  });

  test.each([0, 1])("a reset ends a large seed that has made %i queues", async (made) => {
    const { emulator } = await start(options());
    const seeding = emulator
      .seed({ queues: { first: { messages: numbered(20_000) }, last: {} } })
      .catch((error) => error);
    for (let looks = 0; looks < 10_000 && (await emulator.queues()).length < made; looks++);
    await emulator.reset();
    expect([(await seeding).code, await emulator.queues()]).toEqual(["Conflict", []]);
  });

  test("a reset removes thousands of queues", async () => {
    const { emulator } = await start({ ...options(), seed: { queues: numbered(3500, "queue-") } });
    const resetting = emulator.reset();
    const { length: meanwhile } = await emulator.queues();
    await resetting;
    expect([meanwhile > 0 && meanwhile < 3500, await emulator.queues()]).toEqual([true, []]);
  });
});

describe.each(WAYS)("$way", ({ begin }) => {
  test.each([
    [{ text: "a", delay: "soon" }, "messages[4321].delay: "],
    [{ text: "a", colour: "red" }, "messages[4321].colour: there is no such field"],
  ])("a mistake deep in a large send is named, and nothing is stored", async (mistake, complaint) => {
    const { emulator, queue } = await begin();
    await expect(emulator.queue("orders").send([...numbered(4321), mistake, "z"])).rejects.toThrow(complaint);
    expect(await countOf(queue)).toBe(0);
  });
});

test("small sends that are made together keep their order", async () => {
  const orders = (await startWithQueue()).emulator.queue("orders");
  await Promise.all([orders.send(numbered(900)), orders.send("last")]);
  expect(await textsIn(orders)).toEqual([...numbered(900), "last"]);
});

test("a FIFO queue's new delay reaches all of a backlog, across a kill too", async () => {
  const location = temporaryFolder();
  const { emulator, create, sqs, url } = await startSqs({ location });
  await create("jobs.fifo");
  await emulator.queue("jobs.fifo").send(numbered(3500).map((text) => ({ text, group: "g" })));
  const delayed = async (server) => (await server.queue("jobs.fifo").counts()).delayed;
  const folders = await foldersDuring(location, async () => {
    await sqs.setQueueAttributes({ QueueUrl: url("jobs.fifo"), Attributes: { DelaySeconds: "600" } });
    expect(await delayed(emulator)).toBe(3500);
  });
  expect(await outcomesOf(folders, delayed)).toEqual([0, 3500]);
});

test("all the jobs of a worker that held thousands come back when it leaves", async () => {
  const seed = { beanstalkd: { queues: { default: { messages: numbered(2500) } } } };
  const { emulator } = await start({ beanstalkd: true, seed });
  const worker = await stalker(emulator.beanstalkd);
  worker.write("reserve\r\n".repeat(2500));
  await eventually(async () => expect((await emulator.queue("default").counts()).leased).toBe(2500));
  worker.socket.destroy();
  await eventually(async () => expect((await emulator.queue("default").counts()).ready).toBe(2500), 3000);
});

test("an import of many queues keeps each one's messages, and names a mistake by its place in the file", async () => {
  const { emulator } = await startSqs({ beanstalkd: true });
  await emulator.clock.freeze();
  const cwd = temporaryFolder();
  const described = (name: string) => ({ messages: numbered(7, `${name}-`).map((text) => ({ text })) });
  const queues = Object.fromEntries(
    [...numbered(300, "queue-"), "777"].map((name) => [name, described(name)]),
  );
  const run = (seed) => {
    fs.writeFileSync(path.join(cwd, "seed.json"), JSON.stringify(seed));
    return runBin(["import", "seed.json", "--url", emulator.url], { cwd });
  };
  const { stderr } = await run({
    queues: { ...queues, last: { messages: [...numbered(1500), { text: "a", ttl: "x" }] } },
  });
  expect(stderr).toContain("queues.last.messages[1500].ttl: ");
  const long = { ["n".repeat(150)]: { messages: [...numbered(1500), { text: "a", colour: "red" }] } };
  expect((await run({ beanstalkd: { queues: long } })).stderr).toContain("n.messages[1500].colour: ");
  expect((await run({ queues, sqs: { queues } })).stdout).toContain("602 queues and sent 4,214 messages");
  const { queues: azure, sqs } = await emulator.export();
  expect([azure, sqs.queues]).toEqual([queues, queues]);
});
