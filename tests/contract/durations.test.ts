// Every duration that a protocol takes, checked from both sides: a second before it ends, and when it ends.
import { stalker } from "../support/beanstalkd";
import { receiveOne, start, startWithQueue } from "../support/emulator";
import { startSqs } from "../support/sqs";
import { startIron, startSubscriber } from "../ironmq/support";

const SECONDS = 100;

async function expectToLast({ clock }, queue, state: "delayed" | "leased" | "ready") {
  await clock.advance(`${SECONDS - 1}s`);
  expect(await queue.counts()).toMatchObject({ [state]: 1 });
  await clock.advance("1s");
  expect(await queue.counts()).toMatchObject({ [state]: 0 });
}

describe("IronMQ", () => {
  const afterReserve = (action: string, fields: object) => async (iron) => {
    await iron.post("q", "a");
    const [{ id, reservation_id }] = await iron.reserve("q");
    await iron.ok("POST", `/q/messages/${id}/${action}`, { reservation_id, ...fields });
  };
  const reserve = (fields: object) => (iron) => iron.post("q", "a").then(() => iron.reserve("q", fields));
  const postLate = (iron) => iron.ok("POST", "/q/messages", { messages: [{ body: "a", delay: SECONDS }] });

  test.each([
    ["a post's delay", "delayed", {}, postLate],
    ["a release's delay", "delayed", {}, afterReserve("release", { delay: SECONDS })],
    ["a touch's timeout", "leased", {}, afterReserve("touch", { timeout: SECONDS })],
    ["a reserve's timeout", "leased", {}, reserve({ timeout: SECONDS })],
    ["message_timeout in a reserve", "leased", { message_timeout: SECONDS }, reserve({})],
    ["message_timeout in a touch", "leased", { message_timeout: SECONDS }, afterReserve("touch", {})],
    ["message_expiration", "ready", { message_expiration: SECONDS }, (iron) => iron.post("q", "a")],
  ] as const)("%s is in seconds", async (_, state, queue, act) => {
    const iron = await startIron();
    await iron.ok("PUT", "/q", { queue });
    await act(iron);
    await expectToLast(iron.emulator, iron.emulator.ironmq.queue("q"), state);
  });

  test("retries_delay is in seconds", async () => {
    const [{ emulator, ok, post }, { url, pushes }] = [await startIron(), await startSubscriber(() => 500)];
    await ok("PUT", "/q", {
      queue: { push: { subscribers: [{ name: "one", url }], retries_delay: SECONDS } },
    });
    await post("q", "a");
    await emulator.clock.run(`${SECONDS - 1}s`);
    expect(pushes).toHaveLength(1);
    await emulator.clock.run("2s");
    expect(pushes).toHaveLength(2);
  });
});

describe("SQS", () => {
  const send = (fields: object) => (client) => client.send("q", "a", fields);
  const receive = (fields: object) => (client) =>
    client.send("q", "a").then(() => client.receive("q", fields));
  const change = async (client) => {
    const [{ ReceiptHandle }] = await receive({})(client);
    await client.sqs.changeMessageVisibility({
      QueueUrl: client.url("q"),
      ReceiptHandle,
      VisibilityTimeout: SECONDS,
    });
  };

  test.each([
    ["a send's DelaySeconds", "delayed", {}, send({ DelaySeconds: SECONDS })],
    ["a queue's DelaySeconds", "delayed", { DelaySeconds: `${SECONDS}` }, send({})],
    ["a receive's VisibilityTimeout", "leased", {}, receive({ VisibilityTimeout: SECONDS })],
    ["a queue's VisibilityTimeout", "leased", { VisibilityTimeout: `${SECONDS}` }, receive({})],
    ["a changed VisibilityTimeout", "leased", {}, change],
    ["MessageRetentionPeriod", "ready", { MessageRetentionPeriod: `${SECONDS}` }, send({})],
  ] as const)("%s is in seconds", async (_, state, attributes, act) => {
    const client = await startSqs();
    await client.emulator.clock.freeze();
    await client.create("q", attributes);
    await act(client);
    await expectToLast(client.emulator, client.emulator.sqs.queue("q"), state);
  });
});

describe("Azure", () => {
  const receive = (seconds: number) => (queue) =>
    queue.sendMessage("a").then(() => receiveOne(queue, seconds));
  const update = async (queue) => {
    const { messageId, popReceipt } = await receive(5)(queue);
    await queue.updateMessage(messageId, popReceipt, "a", SECONDS);
  };

  test.each([
    [
      "a put's visibilitytimeout",
      "delayed",
      (queue) => queue.sendMessage("a", { visibilityTimeout: SECONDS }),
    ],
    ["messagettl", "ready", (queue) => queue.sendMessage("a", { messageTimeToLive: SECONDS })],
    ["a get's visibilitytimeout", "leased", receive(SECONDS)],
    ["an update's visibilitytimeout", "leased", update],
  ] as const)("%s is in seconds", async (_, state, act) => {
    const { emulator, queue } = await startWithQueue();
    await emulator.clock.freeze();
    await act(queue);
    await expectToLast(emulator, emulator.queue("orders"), state);
  });
});

test.each([
  ["a put's delay", "delayed", [`put 0 ${SECONDS} 5 1\r\na`]],
  ["a release's delay", "delayed", ["put 0 0 5 1\r\na", "reserve", `release 1 0 ${SECONDS}`]],
  ["a time to run", "leased", [`put 0 0 ${SECONDS} 1\r\na`, "reserve"]],
  ["a touched time to run", "leased", [`put 0 0 ${SECONDS} 1\r\na`, "reserve", "touch 1"]],
] as const)("Beanstalkd: %s is in seconds", async (_, state, commands) => {
  const { emulator } = await start({ beanstalkd: true });
  await emulator.clock.freeze();
  const client = await stalker(emulator.beanstalkd);
  for (const command of commands) await client.say(command);
  await expectToLast(emulator, emulator.beanstalkd.queue("default"), state);
});

test("SQS's and IronMQ's waits are in seconds", async () => {
  const [client, iron] = [await startSqs(), await startIron()];
  await client.emulator.clock.freeze();
  await client.create("q");
  await client.create("patient", { ReceiveMessageWaitTimeSeconds: "10" });
  await iron.ok("PUT", "/q");
  for (const [{ clock }, poll, send] of [
    [client.emulator, () => client.receive("q", { WaitTimeSeconds: 10 }), () => client.send("q", "a")],
    [client.emulator, () => client.receive("patient"), () => client.send("patient", "a")],
    [iron.emulator, () => iron.reserve("q", { wait: 10 }), () => iron.post("q", "a")],
  ] as const) {
    const polling = poll();
    await clock.run("9s");
    await send();
    expect(await polling).toHaveLength(1);
  }
});
