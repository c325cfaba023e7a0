// Each fixture is a data folder as a release wrote it, on a frozen clock. They are never written again.
import fs from "node:fs";
import path from "node:path";
import { Engine } from "../../src/engine/engine";
import { DataFolder } from "../../src/store/folder";
import { LevelStore } from "../../src/store/level-store";
import { FORMAT_VERSION } from "../../src/store/rows";
import { callerOf } from "../ironmq/support";
import { stalker } from "../support/beanstalkd";
import { runBin } from "../support/bin";
import { start, temporaryFolder } from "../support/emulator";
import { contentOf, copyOf, directoryOf, fileIn, flipBit, healthOf } from "../support/folder";
import { bodies, sqsClient, startSqs } from "../support/sqs";

function fixture(name: string) {
  const location = copyOf(path.join(__dirname, "../fixtures", name));
  return { location, expected: JSON.parse(fs.readFileSync(path.join(location, "expected.json"), "utf8")) };
}

async function expectSameMessages(emulator, expected) {
  expect((await emulator.queues()).map(({ name }) => name)).toEqual(Object.keys(expected.messages));
  for (const [name, messages] of Object.entries(expected.messages))
    expect(await emulator.queue(name).messages()).toMatchObject(messages);
  expect(await healthOf(emulator)).toEqual({ status: "ok" });
}

test.each(Array.from({ length: FORMAT_VERSION }, (_, index) => index + 1))(
  "format %i opens whole",
  async (format) => {
    const { location, expected } = fixture(`format-${format}`);
    await (await start({ location })).emulator.stop();
    expect(fs.readFileSync(fileIn(location, /^FORMAT$/), "utf8")).toBe(`${FORMAT_VERSION}\n`);
    expect(contentOf(location).filter(([, bytes]) => bytes === false)).toEqual([]);

    const { emulator, service, queue } = await start({ location, sqs: true });
    expect(await emulator.clock.get()).toMatchObject({ now: expected.now, frozen: true });
    await expectSameMessages(emulator, expected);
    expect((await service.getProperties()).cors).toMatchObject([{ allowedOrigins: "*" }]);
    expect((await queue.getProperties()).metadata).toEqual({ team: "shop" });
    expect((await queue.getAccessPolicy()).signedIdentifiers).toMatchObject([{ id: "readers" }]);
    await queue.deleteMessage(expected.lease.messageId, expected.lease.popReceipt);

    await expect(sqsClient(emulator.sqs.clientConfig).receive("work")).rejects.toThrow("does not exist");
    const { send, receive, remove } = sqsClient({ ...emulator.sqs.clientConfig, region: "eu-west-1" });
    const again = await send("jobs.fifo", "again", { MessageGroupId: "b", MessageDeduplicationId: "a1" });
    expect(again.MessageId).toBe(expected.fifo.deduplicatedId);
    const [held] = await receive("jobs.fifo", { ReceiveRequestAttemptId: "attempt" });
    expect(held.ReceiptHandle).toBe(expected.fifo.receiptHandle);
    await remove("jobs.fifo", held);

    expect((await emulator.queue("dead").counts()).total).toBeGreaterThan(0);
    await emulator.clock.advance("5s");
    expect(bodies(await receive("work", { VisibilityTimeout: 0 }))).toEqual([..."abcde"]);
    expect([await receive("work"), (await emulator.queue("dead").counts()).total]).toEqual([[], 5]);
  },
);

test("format 1 opens with all that a seed put there", async () => {
  const { location, expected } = fixture("format-1-seeded");
  const { emulator } = await startSqs({ location });
  const exported = await emulator.export();
  expect(exported.sqs).toMatchObject(expected.export.sqs);
  const [held, ready, delayed] = expected.export.queues.orders.messages;
  expect(exported.queues.orders).toMatchObject({
    ...expected.export.queues.orders,
    messages: expect.arrayContaining([ready, held, delayed]),
  });
});

test("format 2 opens with every protocol's queues, and its interrupted seed is finished", async () => {
  const { location, expected } = fixture("format-2-interrupted");
  const { emulator } = await startSqs({ location, beanstalkd: true, ironmq: true });
  const { queues, ...others } = await emulator.export();
  expect({ long: queues.long.messages.length, others }).toEqual(expected);
});

test("what version 0.2.0 kept for clients of all four protocols is there for them", async () => {
  const { location, expected } = fixture("format-2-protocols");
  const { emulator, queue, log } = await start({ location, sqs: true, beanstalkd: true, ironmq: true });
  expect(await emulator.export()).toEqual(expected.exported);
  expect([await healthOf(emulator), [...log]]).toEqual([{ status: "ok" }, []]);

  await queue.deleteMessage(expected.lease.messageId, expected.lease.popReceipt);
  const sqs = sqsClient({ ...emulator.sqs.clientConfig, region: "eu-west-1" });
  await sqs.remove("jobs.fifo", { ReceiptHandle: expected.fifo.receiptHandle });
  expect(bodies(await sqs.receive("jobs.fifo")).sort()).toEqual(["a2", "b1"]);

  const { say, stats } = await stalker(emulator.beanstalkd);
  expect(await stats("stats-job 1")).toMatchObject({ state: "buried", pri: "3", ttr: "9", buries: "1" });
  expect(await say("peek 2")).toBe("FOUND 2 4\r\n\x00\xff\r\n");
  expect(await stats("stats-job 3")).toMatchObject({ state: "delayed", delay: "60" });
  expect(await say("put 0 0 1 1\r\na")).toBe("INSERTED 4");

  const { ok, reserve } = callerOf(emulator.ironmq);
  const { id, reservation_id } = expected.reservation;
  await ok("DELETE", `/tasks/messages/${id}`, { reservation_id });
  expect(await reserve("tasks", { n: 9 })).toMatchObject([{ body: "€" }]);
  expect((await ok("GET", "/tasks")).queue).toMatchObject({ message_timeout: 90, size: 2 });
});

test("a migration that is killed before any one of its changes to the folder loses nothing", async () => {
  const preload = path.join(temporaryFolder(), "kill.js");
  fs.writeFileSync(
    preload,
    `const fs = require("node:fs");
    let left = Number(process.env.KILL_AT);
    for (const name of ["renameSync", "rmSync", "mkdtempSync", "writeFileSync"]) {
      const original = fs[name];
      fs[name] = (...args) => (left-- === 0 && process.kill(process.pid, "SIGKILL"), original(...args));
    }`,
  );
  let kills = 0;
  for (; kills < 100; kills++) {
    const { location, expected } = fixture("format-1");
    const env = { NODE_OPTIONS: `--require "${preload}"`, KILL_AT: String(kills) };
    const { signal } = await runBin(["exec", "--location", location, "--", "true"], { env });
    const { emulator } = await startSqs({ location });
    await expectSameMessages(emulator, expected);
    if (!signal) break;
  }
  expect(kills).toBeGreaterThan(15);
});

test("a hole in a log of format 1 is refused untouched", async () => {
  const { location } = fixture("format-1");
  const log = fileIn(location, /\.log$/);
  flipBit(log, fs.readFileSync(log).indexOf('"name":"jobs.fifo"'));
  fs.writeFileSync(path.join(directoryOf(location), "LOCK"), "");
  const before = contentOf(location);
  await expect(start({ location })).rejects.toThrow("is damaged");
  expect(contentOf(location)).toEqual(before);
});

test("a row keeps a priority, a protocol's state, a burial, a series of ids and any bytes", async () => {
  const store = new LevelStore(new DataFolder(temporaryFolder()), true);
  const text = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)).toString("latin1");
  const first = await Engine.open(store);
  const queue = first.namespace("test").create("a", {});
  const message = queue.send({ text }, { priority: 2 ** 32 - 1, protocolState: [60, 1] });
  queue.contents.schedule(message, "buried", message.visibleAt);
  store.saveNamespace({ id: "test", settings: undefined, lastId: 7 });
  await first.close();

  const second = await Engine.open(store);
  const reloaded = second.namespace("test").get("a");
  expect(reloaded.read([reloaded.find(message.id)])).toEqual([{ message, body: { text } }]);
  expect([reloaded.counts().buried, second.namespace("test").record.lastId]).toEqual([1, 7]);
  await second.close();
});
