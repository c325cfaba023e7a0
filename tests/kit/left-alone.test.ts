// What a rule, a finding, a move or a seed must leave alone.
import { peekTexts, receiveOne, start, startWithQueue } from "../support/emulator";
import { DEV_KEY, raw } from "../support/raw";
import { redriveTo, startSqs } from "../support/sqs";

test("a rule for one account spares another", async () => {
  const accounts = ["devstoreaccount1", "shop"].map((name) => ({ name, key: DEV_KEY }));
  const { emulator } = await start({ accounts });
  const list = async (account: string) =>
    (await raw(new URL(`/${account}`, emulator.url).href, "GET", "/?comp=list", { account })).status;
  await emulator.faults.add({ account: "shop", error: "ServerBusy" });
  expect([await list("devstoreaccount1"), await list("shop")]).toEqual([200, 503]);
});

test("a removed rule leaves no event on the clock", async () => {
  const { emulator, queue } = await startWithQueue();
  const { id } = await emulator.faults.add({ latency: "1ms", during: "1h" });
  await queue.peekMessages();
  expect(await emulator.clock.next()).toMatchObject({ type: "fault-ended" });
  await emulator.faults.remove(id);
  expect(await emulator.clock.next()).toBeUndefined();
});

describe("redelivery is called endless", () => {
  test("from the tenth delivery", async () => {
    const { emulator, queue } = await startWithQueue();
    await queue.sendMessage("poison");
    for (let delivery = 1; delivery <= 10; delivery++) {
      expect(await emulator.findings()).toEqual([]);
      await receiveOne(queue);
      await emulator.clock.advance("31s");
    }
    expect(await emulator.findings()).toMatchObject([{ kind: "endless-redelivery", count: 1 }]);
  });

  test("only where no dead-letter queue will end it", async () => {
    const { emulator, create, send, receive } = await startSqs();
    await create("dead");
    await create("guarded", { RedrivePolicy: redriveTo("dead", 20) });
    await create("unguarded");
    for (const name of ["guarded", "unguarded"]) {
      await send(name, "poison");
      for (let delivery = 1; delivery <= 12; delivery++) await receive(name, { VisibilityTimeout: 0 });
    }
    expect(await emulator.findings()).toMatchObject([{ kind: "endless-redelivery", queue: "unguarded" }]);
  });
});

test("a move of the ready messages leaves the leased and the delayed", async () => {
  const messages = ["leased", "ready", { text: "delayed", delay: "1h" }];
  const { emulator, service, queue } = await start({ seed: { queues: { orders: { messages }, other: {} } } });
  await receiveOne(queue);
  await emulator.queue("orders").moveTo("other", { state: "ready" });
  expect(await peekTexts(service.getQueueClient("other"))).toEqual(["ready"]);
  expect(await emulator.queue("orders").counts()).toMatchObject({ leased: 1, delayed: 1, total: 2 });
});

test("a dry run of a seed stores nothing", async () => {
  const { emulator } = await start();
  const result = await emulator.seed({ queues: { orders: { messages: ["a"] } } }, { dryRun: true });
  expect(result).toMatchObject({ messages: 1 });
  expect(await emulator.queues()).toEqual([]);
});

test("a seed with skipExisting fills only the queues that are new", async () => {
  const { emulator, service, queue } = await startWithQueue();
  await emulator.seed(
    { queues: { orders: { messages: ["a"] }, other: { messages: ["b"] } } },
    { skipExisting: true },
  );
  expect([await peekTexts(queue), await peekTexts(service.getQueueClient("other"))]).toEqual([[], ["b"]]);
});
