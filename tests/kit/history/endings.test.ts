// What the service and the passing of time do by themselves.
import { callerOf, startIron, startSubscriber } from "../../ironmq/support";
import { stalker } from "../../support/beanstalkd";
import { eventually, receiveOne, startWithQueue } from "../../support/emulator";
import { fakeTimers, removeFrom } from "../workers/workers";
import { command, pushQueue, SERVICES, startService } from "./support";

test.each(["", "failures"])(
  "a push that uses up its tries is given up, with the error queue %j",
  async (name) => {
    const { url } = await startSubscriber(() => 500);
    const { emulator } = await startIron();
    await emulator.seed(pushQueue(url, { retries: 14, retries_delay: 3, error_queue: name }));
    expect(await emulator.clock.run("36s")).toMatchObject({ "given-up": 0 });
    expect(await emulator.findings()).toEqual([]);
    expect(await emulator.clock.run("1m")).toMatchObject({ "given-up": 1, deleted: 0 });
    expect(await emulator.findings()).toEqual([]);
    const [life, ...copies] = await emulator.trace("order 44");
    expect(life.events.at(-1)).toMatchObject({ type: "given-up", reason: expect.stringContaining("tries") });
    expect(copies).toMatchObject(name ? [{ queue: name, copyOf: life.id }] : []);
    expect((await emulator.queue("hooks").info()).activity.deleted).toBe(0);
  },
);

test("a push that succeeds is removed by the service, and a slow one is no late worker", async () => {
  let answer: (status: number) => void;
  const { url, received } = await startSubscriber(() => new Promise((resolve) => (answer = resolve)));
  const { emulator } = await startIron({ seed: pushQueue(url, {}) });
  await received(1);
  await emulator.clock.advance("2m");
  answer(200);
  await emulator.queue("hooks").waitUntilDrained();
  expect(await command(emulator, "trace", "order 44")).toMatch(
    /deleted +Its push had succeeded\. \(the service/,
  );
  expect(await emulator.findings()).toEqual([]);
});

test("one subscriber's acknowledgement is not shown as a refusal while another's is awaited", async () => {
  const { url, pushes } = await startSubscriber(() => 202);
  const subscribers = ["one", "two"].map((name) => ({ name, url }));
  const { emulator } = await startIron({ seed: pushQueue(url, { subscribers }) });
  await eventually(async () => expect((await emulator.queue("hooks").counts()).delayed).toBe(1));
  for (const { headers } of pushes)
    await callerOf(emulator.ironmq).ok("DELETE", headers["iron-subscriber-message-url"].split("/queues")[1]);
  const [{ events }] = await emulator.trace("order 44");
  expect(events.map(({ type }) => type).slice(-2)).toEqual(["released", "deleted"]);
});

test("the removal of a duplicate, and that of a queue, each give their reason", async () => {
  const { emulator, queue } = await startWithQueue();
  await emulator.queue("orders").send(["twice", { text: "waiting", delay: "1h" }]);
  await emulator.faults.add({ duplicate: true });
  await removeFrom(queue)(await receiveOne(queue));
  await receiveOne(queue);
  await emulator.clock.advance("31s");
  await queue.delete();
  expect((await emulator.trace()).map(({ events }) => events.at(-1))).toMatchObject([
    { type: "deleted", reason: expect.stringContaining("extra delivery") },
    { type: "cleared", reason: "Its queue was deleted." },
  ]);
});

test.each(SERVICES)("$name: a run counts the end of a delay", async (driver) => {
  const { emulator, jobs } = await startService(driver);
  await jobs.send({ text: "a", delay: "5m" });
  expect(await emulator.clock.run("6m")).toMatchObject({ appeared: 1 });
  expect(await emulator.clock.run("6m")).toMatchObject({ appeared: 0 });
});

test("so does a run with fake timers", async () => {
  const { emulator, jobs } = await startService(SERVICES[0]);
  await jobs.send({ text: "a", delay: "5m" });
  expect(await emulator.clock.run("6m", fakeTimers())).toMatchObject({ appeared: 1 });
});

test("the command tells of the end of a delay, a pause and an outage", async () => {
  const { emulator, jobs } = await startService(SERVICES[2]);
  await jobs.send({ text: "a", delay: "5m" });
  await (await stalker(emulator.beanstalkd)).say("pause-tube jobs 200");
  await emulator.faults.add({ error: "ServerBusy", during: "4m" });
  expect(await command(emulator, "clock", "run", "6m")).toBe(
    "In 6m: 1 became ready, 1 pause ended, 1 fault rule ended.\n",
  );
});
