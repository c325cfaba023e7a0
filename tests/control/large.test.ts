// Work that is too large for one step.
import fs from "node:fs";
import path from "node:path";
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
import { copyOf, healthOf, interceptWrites } from "../support/folder";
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
  await expect(orders.send(numbered(4500))).rejects.toThrow("No space left");
  restore();
  await eventually(async () => expect(await textsIn(orders)).toEqual(numbered(4500)));
});

describe.each(STORES)("in $store", ({ options }) => {
  test("other clients are served during a large seed, and what they change stays", async () => {
    const { emulator, queue } = await startWithQueue(options());
    const seeding = emulator.seed({
      queues: { first: { messages: numbered(20_000) }, orders: { messages: ["a"] } },
    });
    const total = async () =>
      (await emulator.queues()).find(({ name }) => name === "first")?.counts.total ?? 0;
    for (let looks = 0; looks < 10_000 && (await total()) === 0; looks++);
    await emulator.seed({ queues: { orders: { metadata: { team: "shop" } } } });
    expect(await total()).toBeLessThan(20_000);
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
  await Promise.all([orders.send(numbered(300)), orders.send("last")]);
  expect(await textsIn(orders)).toEqual([...numbered(300), "last"]);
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
  const { emulator } = await startSqs();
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
  expect((await run({ queues, sqs: { queues } })).stdout).toContain("602 queues and sent 4,214 messages");
  const { queues: azure, sqs } = await emulator.export();
  expect([azure, sqs.queues]).toEqual([queues, queues]);
});
