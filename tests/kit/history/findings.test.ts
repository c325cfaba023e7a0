// That a finding is true of its protocol, and of the queue that it names.
import { startIron } from "../../ironmq/support";
import { stalker } from "../../support/beanstalkd";
import { eventually, receiveOne, start, startWithQueue } from "../../support/emulator";
import { redriveTo, startSqs } from "../../support/sqs";
import { removeFrom } from "../workers/workers";
import { command, kindsOf, SERVICES, startService } from "./support";

async function failTimes(count: number, emulator, receive: () => Promise<unknown>) {
  for (let deliveries = 0; deliveries < count; deliveries++) {
    await receive();
    await emulator.clock.advance("61s");
  }
}

describe.each(SERVICES)("$name", (driver) => {
  test("a finding stays with its deleted queue, apart from those of a new one", async () => {
    const { emulator, jobs, client } = await startService(driver);
    const fail = async () => {
      await client.send("jobs", "a");
      await failTimes(10, emulator, () => client.receive("jobs"));
    };
    await fail();
    await jobs.delete();
    await jobs.create();
    const old = { kind: "endless-redelivery", queueDeleted: true, protocol: driver.name, count: 1 };
    expect(await emulator.findings()).toMatchObject([old]);
    await fail();
    const [first, second] = await emulator.findings();
    expect([first, second, second.queueDeleted]).toMatchObject([old, { count: 1 }, undefined]);
    const remedy = { azure: "poison queue", sqs: "RedrivePolicy", beanstalkd: "bury", ironmq: "dead_letter" };
    expect(second.advice).toContain(remedy[driver.name]);
  });
});

test("the findings of a tube that has gone stay, those of its polls too", async () => {
  const { emulator } = await start({ beanstalkd: true });
  await emulator.clock.freeze();
  const worker = await stalker(emulator.beanstalkd);
  for (const line of ["use mail", "watch mail", "ignore default", "put 0 0 5 1\r\na", "reserve"])
    await worker.say(line);
  await emulator.clock.advance("6s");
  await worker.say("delete 1");
  for (let polls = 0; polls < 250; polls++) await worker.say("reserve-with-timeout 0");
  worker.socket.destroy();
  await eventually(async () => expect(await emulator.queues()).toHaveLength(1));
  const printed = await command(emulator, "findings");
  expect(printed).toMatch(/late-delete in mail \(.*since deleted\).*empty-polling in mail/s);
  expect(printed).not.toContain("billed");
  await emulator.reset();
  expect(await emulator.findings()).toEqual([]);
});

describe("endless-redelivery is not found", () => {
  test("for a job that its worker buries in the end", async () => {
    const { emulator, jobs } = await startService(SERVICES[2]);
    await jobs.send("a");
    const worker = await stalker(emulator.beanstalkd);
    await worker.say("watch jobs");
    await failTimes(11, emulator, () => worker.say("reserve"));
    await worker.say("reserve");
    await worker.say("bury 1 0");
    expect(await emulator.findings()).toEqual([]);
  });

  test("where IronMQ has yet to make the dead-letter queue", async () => {
    const { emulator, ok, post, reserve } = await startIron();
    await ok("PUT", "/jobs", { queue: { dead_letter: { queue_name: "dead", max_reservations: 20 } } });
    await post("jobs", "a");
    await failTimes(12, emulator, () => reserve("jobs"));
    expect(await emulator.findings()).toEqual([]);
  });

  test("once a queue with a redrive policy has been deleted", async () => {
    const { emulator, create, send, receive } = await startSqs();
    await create("dead");
    await create("jobs", { RedrivePolicy: redriveTo("dead", 20) });
    await send("jobs", "a");
    await failTimes(12, emulator, () => receive("jobs"));
    await emulator.queue("jobs").delete();
    expect(await emulator.findings()).toEqual([]);
  });
});

describe("stale-receipt", () => {
  async function withOneJob() {
    const started = await startSqs();
    await started.create("jobs");
    await started.send("jobs", "a");
    return started;
  }

  test.each(["alone", "in a batch", "after the other's delete"])(
    "is found for an SQS delete %s",
    async (how) => {
      const { emulator, sqs, url, receive, remove } = await withOneJob();
      const [stale] = await receive("jobs", { VisibilityTimeout: 0 });
      const [latest] = await receive("jobs");
      if (how.startsWith("after")) await remove("jobs", latest);
      const Entries = [{ Id: "1", ReceiptHandle: stale.ReceiptHandle }];
      await (how === "in a batch"
        ? sqs.deleteMessageBatch({ QueueUrl: url("jobs"), Entries })
        : remove("jobs", stale));
      expect(await emulator.findings()).toMatchObject([
        { kind: "stale-receipt", messageIds: [stale.MessageId] },
      ]);
      expect((await emulator.requests()).at(-1)).toMatchObject({
        outcome: "OK",
        reason: expect.stringContaining("did nothing"),
      });
    },
  );

  test("is found for Azure's receipt from before an update, and IronMQ's from before a touch", async () => {
    const { emulator, queue } = await startWithQueue();
    await queue.sendMessage("a");
    const message = await receiveOne(queue);
    await queue.updateMessage(message.messageId, message.popReceipt, undefined, 30);
    await expect(removeFrom(queue)(message)).rejects.toThrow();
    const iron = await startIron();
    await iron.post("jobs", "a");
    const [reserved] = await iron.reserve("jobs");
    await iron.ok("POST", `/jobs/messages/${reserved.id}/touch`, reserved);
    await iron.call("DELETE", `/jobs/messages/${reserved.id}`, reserved);
    for (const one of [emulator, iron.emulator])
      expect(kindsOf(await one.findings())).toEqual(["stale-receipt"]);
  });

  test.each([{ dropResponse: true }, { error: "ServiceUnavailable" }])(
    "is not found when the SDK retries a delete after %j",
    async (rule) => {
      const { emulator, receive, remove } = await withOneJob();
      await receive("jobs", { VisibilityTimeout: 0 });
      await emulator.faults.add({ operation: "DeleteMessage", attempts: 1, ...rule } as never);
      await remove("jobs", (await receive("jobs"))[0]);
      expect(await emulator.requests({ operation: "DeleteMessage" })).toHaveLength(2);
      expect(await emulator.findings()).toEqual([]);
    },
  );

  test("is not found when an update's reply was lost, or a sender takes its message back too late", async () => {
    const { emulator, queue } = await startWithQueue();
    const sent = await queue.sendMessage("a");
    const message = await receiveOne(queue);
    await expect(removeFrom(queue)(sent)).rejects.toThrow();
    await emulator.faults.add({ operation: "UpdateMessage", dropResponse: true, attempts: 1 });
    await expect(queue.updateMessage(message.messageId, message.popReceipt, undefined, 30)).rejects.toThrow();
    await expect(removeFrom(queue)(message)).rejects.toThrow();
    expect(await emulator.findings()).toEqual([]);
  });
});

test("not-base64 and a refusal both outlast a thousand later requests", async () => {
  const { emulator, queue, service } = await startWithQueue();
  const underOneId: object = { requestOptions: { customHeaders: { "x-ms-client-request-id": "poll" } } };
  const poison = service.getQueueClient("orders-poison");
  await expect(poison.sendMessage("early")).rejects.toThrow();
  await poison.create();
  await queue.sendMessage("{}");
  await queue.receiveMessages(underOneId);
  for (let requests = 0; requests < 1000; requests++) await queue.getProperties();
  await poison.sendMessage("{}", underOneId);
  expect(kindsOf(await emulator.findings())).toEqual(["not-base64"]);
  expect(await command(emulator, "requests", "--refused")).toContain("404 QueueNotFound");
  expect(await command(emulator, "requests", "--operation", "GetMessages")).toBe(
    "None of the latest requests fits.\n",
  );
});
