import { runBin } from "../support/bin";
import { start, WAYS } from "../support/emulator";
import { DEV_KEY } from "../support/raw";

const FULL = { queues: { orders: { messages: ["order 42"] } } };

describe.each(WAYS)("a name that two protocols share, $way", ({ begin }) => {
  test.each(["sqs", "beanstalkd", "ironmq"])("is refused with %s, until one is named", async (protocol) => {
    const { emulator } = await begin({ [protocol]: true });
    await emulator.seed({ [protocol]: FULL });
    const orders = emulator.queue("orders");
    const refusal = { code: "InvalidInput", message: expect.stringMatching(/"orders" in Azure and in /) };
    await expect(orders.waitUntilDrained()).rejects.toMatchObject(refusal);
    await expect(orders.counts()).rejects.toMatchObject(refusal);
    await expect(orders.messages()).rejects.toMatchObject(refusal);
    await expect(orders.waitFor()).rejects.toMatchObject(refusal);
    await expect(orders.clear()).rejects.toMatchObject(refusal);
    await emulator.queue("orders", { protocol: "azure" }).waitUntilDrained();
    expect(await emulator[protocol].queue("orders").counts()).toMatchObject({ total: 1 });
  });

  test("fails a wait that began before the second queue was made", async () => {
    const { emulator } = await begin({ sqs: true });
    const azure = emulator.queue("orders", { protocol: "azure" });
    await azure.send("a");
    const waits = Promise.allSettled([
      emulator.queue("orders").waitUntilDrained(),
      emulator.queue("orders").waitFor({ search: "42" }),
    ]);
    await azure.counts();
    await emulator.seed({ sqs: FULL });
    await azure.clear();
    await azure.send("not order 42");
    expect(await waits).toMatchObject(Array(2).fill({ reason: { code: "InvalidInput" } }));
  });
});

test("a drain names its account if two have the queue", async () => {
  const { emulator } = await start({ accounts: ["first", "second"].map((name) => ({ name, key: DEV_KEY })) });
  await emulator.seed({ queues: ["orders"], accounts: { second: FULL } });
  await expect(emulator.queue("orders").waitUntilDrained()).rejects.toThrow(/first and in second/);
  await emulator.queue("orders", { account: "first" }).waitUntilDrained();
});

test("the command names the flags that choose", async () => {
  const { emulator } = await start({ sqs: true, seed: { queues: ["orders"], sqs: FULL } });
  const wait = (...flags) => runBin(["wait", "orders", "--drained", "--url", emulator.url, ...flags]);
  expect(await wait()).toMatchObject({ code: 1, stderr: expect.stringContaining("--azure or --sqs") });
  expect(await wait("--azure")).toMatchObject({ code: 0 });
});
