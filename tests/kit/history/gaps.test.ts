// What a trace cannot see or give.
import { start, startWithQueue, temporaryFolder } from "../../support/emulator";
import { startSqs } from "../../support/sqs";
import { command, kindsOf, SERVICES, startService } from "./support";

const numbered = (count: number) => Array.from({ length: count }, (_, index) => `order ${index}`);
const summaryOf = (traces) => [traces.length, traces.complete, kindsOf(traces.gaps ?? [])];

describe.each(SERVICES)("$name", (driver) => {
  test("a trace says that history began at the restart, and then at the reset", async () => {
    const location = temporaryFolder();
    const before = await startService(driver, { location });
    await before.client.send("jobs", "order 42");
    await before.finish();
    expect(summaryOf(await before.emulator.trace("order 43"))).toEqual([0, true, ["start"]]);
    await before.emulator.stop();
    const { emulator } = await startService(driver, { location });
    expect(summaryOf(await emulator.trace("order 42"))).toEqual([0, false, ["restart"]]);
    await emulator.reset();
    expect(summaryOf(await emulator.trace("order 42"))).toEqual([0, true, ["reset"]]);
  });

  test("a long text is searched whole while it is there, and then the trace says what it cannot search", async () => {
    const { emulator, client, finish } = await startService(driver);
    await client.send("jobs", `head ${"-".repeat(20_000)} tail`);
    expect(summaryOf(await emulator.trace("tail"))).toEqual([1, true, ["start"]]);
    expect(summaryOf(await emulator.trace("absent"))).toEqual([0, true, ["start"]]);
    await finish();
    expect(summaryOf(await emulator.trace("tail"))).toEqual([0, false, ["start", "cut"]]);
    expect(summaryOf(await emulator.trace("head"))).toEqual([1, true, ["start"]]);
  });
});

test("the commands say where history begins", async () => {
  const location = temporaryFolder();
  await (await startWithQueue({ location })).emulator.stop();
  const { emulator } = await start({ location });
  expect(await command(emulator, "trace", "order 42")).toMatch(
    /^Nothing in.*began when the server was restarted, at 2/s,
  );
  expect(await command(emulator, "findings")).toMatch(/^No findings.*restarted/s);
  await emulator.reset();
  expect(await command(emulator, "trace", "order 42")).toContain("began at the last reset");
});

test("a forgotten text is not taken for an empty one", async () => {
  const { emulator } = await startWithQueue();
  const orders = emulator.queue("orders");
  await orders.send("early");
  const [{ id }] = await orders.messages();
  await orders.send(Array(600).fill("-".repeat(16_000)));
  await orders.deleteMessage(id);
  expect(summaryOf(await emulator.trace("early"))).toEqual([0, false, ["forgotten"]]);
  expect(await emulator.trace(id)).toMatchObject([{ textUnknown: true }]);
  expect(await command(emulator, "trace", id)).toMatch(/whose text is not known.*has forgotten/s);
});

test("attributes that are too large to keep are a gap", async () => {
  const { emulator, create, send } = await startSqs();
  await create("jobs");
  const MessageAttributes = { big: { DataType: "String", StringValue: `${"-".repeat(20_000)} tail` } };
  await send("jobs", "plain", { MessageAttributes });
  expect(summaryOf(await emulator.trace("tail"))).toEqual([1, true, ["start"]]);
  await emulator.queue("jobs").clear();
  expect(summaryOf(await emulator.trace("tail"))).toEqual([0, false, ["start", "cut"]]);
});

test("with a frozen clock, each message from before the restart keeps its text once gone", async () => {
  const location = temporaryFolder();
  const before = await startService(SERVICES[0], { location });
  await before.emulator.clock.freeze();
  await before.jobs.send(numbered(2));
  await before.emulator.stop();
  const { emulator, finish } = await startService(SERVICES[0], { location });
  await finish();
  await finish();
  expect((await emulator.trace("order")).map(({ text }) => text)).toEqual(numbered(2));
});

test("of too many the newest are kept, from the history and from the queues", async () => {
  const location = temporaryFolder();
  const texts = numbered(1300);
  const textsIn = async (emulator) => (await emulator.trace("order")).map(({ text }) => text);
  const before = await start({ location, seed: { queues: ["orders", "archive"] } });
  await before.emulator.queue("orders").send(texts.slice(0, 1100));
  await before.emulator.queue("archive").send(texts.slice(1100, 1200));
  expect(await textsIn(before.emulator)).toEqual(texts.slice(200, 1200));
  await before.emulator.stop();
  const { emulator } = await start({ location });
  await emulator.queue("orders").send(texts.slice(1200));
  expect(await textsIn(emulator)).toEqual(texts.slice(300));
  expect(kindsOf((await emulator.trace("order")).gaps)).toEqual(["restart", "limit"]);
  expect(await command(emulator, "trace", "order", "-n", "1")).toMatch(/^"order 1299".*newest 1\. --limit/s);
});

test("the job whose id was asked for is not crowded out by texts that have it", async () => {
  const { emulator, jobs } = await startService(SERVICES[2]);
  await jobs.send(["first", "a 1", "b 1", "c 1"]);
  expect(await emulator.trace("1", { limit: 2 })).toMatchObject([{ id: "1" }, { text: "c 1" }]);
});

test("the command shows a gone message in full, and says where it was cut", async () => {
  const { emulator, jobs } = await startService(SERVICES[0]);
  await jobs.send([`{"note":"${"a".repeat(200)} the end"}`, btoa(`long ${"b".repeat(20_000)}`)]);
  const [{ id }] = await jobs.messages();
  await jobs.clear();
  expect(await command(emulator, "trace", id)).toMatch(/^\{"note":"a+… in jobs.*a the end"\}\n$/s);
  expect(await command(emulator, "trace", "long", "--full")).toMatch(
    /decoded from base64:\n +long b{12283}\n.*first 16,384 characters.*The rest is gone/,
  );
});
