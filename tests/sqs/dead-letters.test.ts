import { startBin } from "../support/bin";
import { eventually, temporaryFolder } from "../support/emulator";
import { arn, bodies, redriveTo, sqsClient, startSqs } from "../support/sqs";

const ALL = { MessageSystemAttributeNames: ["All"] };

/** "dead" holds `count` messages from each of "one" and "two", on a frozen clock. */
async function withDeadLetters(count: number, options = {}) {
  const started = await startSqs(options);
  const source = (name) => ({
    attributes: { RedrivePolicy: redriveTo("dead") },
    messages: Array(count).fill({ text: name, dequeueCount: 1 }),
  });
  await started.emulator.clock.freeze();
  await started.emulator.seed({
    sqs: { queues: { one: source("one"), two: source("two"), dead: {}, other: {} } },
  });
  for (const name of ["one", "two"]) expect(await started.receive(name)).toEqual([]);
  return started;
}

const latestTask = async (sqs) => (await sqs.listMessageMoveTasks({ SourceArn: arn("dead") })).Results[0];

test.each(["", ".fifo"])("a message moves when it comes up once too often, in a queue%s", async (suffix) => {
  const { emulator, create, send, receive } = await startSqs();
  const [source, dead] = [`orders${suffix}`, `dead${suffix}`];
  await create(dead).then(() => create(source, { RedrivePolicy: redriveTo(dead, 2) }));
  const { MessageId } = await send(source, "bad", { MessageGroupId: "g" });
  await send(source, "behind", { MessageGroupId: "g" });
  let last;
  for (let attempt = 0; attempt < 2; attempt++) {
    last = (await receive(source, { ...ALL, MaxNumberOfMessages: suffix ? 1 : 10 }))[0];
    await emulator.clock.advance("30s");
  }
  expect(await receive(dead)).toEqual([]);
  expect(bodies(await receive(source))).toEqual(suffix ? ["behind"] : []);
  const [moved] = await receive(dead, ALL);
  expect(moved).toMatchObject({
    MessageId,
    Attributes: { ApproximateReceiveCount: "3", DeadLetterQueueSourceArn: arn(source) },
  });
  expect(moved.Attributes.SentTimestamp === last.Attributes.SentTimestamp).toBe(suffix === "");
});

test("a long poll gets past thousands of dead letters", async () => {
  const { emulator, receive } = await withDeadLetters(0);
  await emulator.queue("one").send([...Array(2500).fill({ text: "bad", dequeueCount: 1 }), "good"]);
  expect(bodies(await receive("one", { WaitTimeSeconds: 20 }))).toEqual(["good"]);
});

test("a move task sends each message back to its source, as a new one", async () => {
  const { sqs, receive } = await withDeadLetters(2);
  await sqs.startMessageMoveTask({ SourceArn: arn("dead") });
  expect(await latestTask(sqs)).toMatchObject({
    Status: "COMPLETED",
    ApproximateNumberOfMessagesMoved: 4,
    ApproximateNumberOfMessagesToMove: 4,
  });
  for (const name of ["one", "two"]) {
    expect(await receive(name, ALL)).toMatchObject(
      Array(2).fill({ Body: name, Attributes: { ApproximateReceiveCount: "1" } }),
    );
  }
});

test("a task keeps to its rate, carries on after a restart, and can be cancelled", async () => {
  const location = temporaryFolder();
  const first = await withDeadLetters(10, { location });
  const request = { SourceArn: arn("dead"), DestinationArn: arn("other"), MaxNumberOfMessagesPerSecond: 2 };
  const { TaskHandle } = await first.sqs.startMessageMoveTask(request);
  await first.emulator.clock.advance("2s");
  expect(await latestTask(first.sqs)).toMatchObject({
    ...request,
    TaskHandle,
    Status: "RUNNING",
    ApproximateNumberOfMessagesMoved: 6,
  });
  await first.emulator.stop();

  const { emulator, sqs } = await startSqs({ location });
  await emulator.clock.advance("1s");
  expect(await sqs.cancelMessageMoveTask({ TaskHandle })).toMatchObject({
    ApproximateNumberOfMessagesMoved: 8,
  });
  await emulator.clock.advance("1m");
  expect([(await latestTask(sqs)).Status, (await emulator.queue("other").counts()).total]).toEqual([
    "CANCELLED",
    8,
  ]);
});

test("a jump of the clock lets a task finish before its messages would have expired", async () => {
  const { emulator, sqs, create } = await withDeadLetters(3);
  await create("lasting", { MessageRetentionPeriod: "1209600" });
  await sqs.startMessageMoveTask({
    SourceArn: arn("dead"),
    DestinationArn: arn("lasting"),
    MaxNumberOfMessagesPerSecond: 1,
  });
  await emulator.clock.advanceToNext();
  expect((await emulator.queue("lasting").counts()).total).toBe(2);
  await emulator.clock.advance("5d");
  expect((await emulator.queue("lasting").counts()).total).toBe(6);
});

test("a task waits for a locked group", async () => {
  const { emulator, sqs, receive } = await startSqs();
  const messages = ["a", "b", "c"].map((text) => ({ text, group: "g", deadLetteredFrom: "q.fifo" }));
  await emulator.seed({
    sqs: {
      queues: {
        "dead.fifo": { messages },
        "q.fifo": { attributes: { RedrivePolicy: redriveTo("dead.fifo") } },
      },
    },
  });
  await receive("dead.fifo", { MaxNumberOfMessages: 1 });
  await sqs.startMessageMoveTask({ SourceArn: arn("dead.fifo") });
  await emulator.clock.advance("2m");
  expect(bodies(await receive("q.fifo"))).toEqual(["a", "b"]);
});

test("a task fails when its destination goes, and loses nothing", async () => {
  const { emulator, sqs, url } = await withDeadLetters(2);
  await sqs.deleteQueue({ QueueUrl: url("two") });
  await sqs.startMessageMoveTask({ SourceArn: arn("dead") });
  expect(await latestTask(sqs)).toMatchObject({
    Status: "FAILED",
    FailureReason: "AWS.SimpleQueueService.NonExistentQueue",
  });
  expect((await emulator.queue("dead").counts()).total).toBe(2);
});

test("SIGKILL under load keeps FIFO order, deduplication ids, and each dead letter in exactly one queue", async () => {
  const location = temporaryFolder();
  const server = await startBin(["--location", location, "--sqs-port", "0"]);
  const endpoint = /SQS service is successfully listening at (\S+)/.exec(server.output.stdout)[1];
  const client = sqsClient({
    endpoint,
    region: "us-east-1",
    credentials: { accessKeyId: "a", secretAccessKey: "b" },
    maxAttempts: 1,
  });
  await client
    .create("dead.fifo")
    .then(() => client.create("q.fifo", { RedrivePolicy: redriveTo("dead.fifo") }));
  const sent = new Map<string, string>();
  const work = async (group: number) => {
    for (let index = 0; index < 1000; index++) {
      sent.set(
        `${group} ${index}`,
        (await client.send("q.fifo", `${group} ${index}`, { MessageGroupId: `g${group}` })).MessageId,
      );
      if (sent.size === 300) void server.kill();
      if (index % 2 === 0) await client.receive("q.fifo", { VisibilityTimeout: 0, MaxNumberOfMessages: 1 });
    }
  };
  await Promise.allSettled([0, 1, 2, 3, 4, 5, 6, 7].map(work));
  await server.exited;

  const { emulator, send } = await startSqs({ location });
  const [dead, live] = [
    await emulator.queue("dead.fifo").messages(),
    await emulator.queue("q.fifo").messages(),
  ];
  const all = [...dead, ...live];
  expect(Math.min(dead.length, live.length)).toBeGreaterThan(20);
  for (const group of new Set(all.map((message) => message.group))) {
    const indexes = all
      .filter((message) => message.group === group)
      .map(({ text }) => Number(text.split(" ")[1]));
    expect(indexes).toEqual([...indexes.keys()]);
  }
  expect(all.map(({ id }) => id)).toEqual(expect.arrayContaining([...sent.values()]));
  for (const [body, id] of sent)
    expect((await send("q.fifo", body, { MessageGroupId: "again" })).MessageId).toBe(id);
});

test("a reset ends an advance that is under way", async () => {
  const { emulator, sqs } = await withDeadLetters(400);
  await sqs.startMessageMoveTask({ SourceArn: arn("dead"), MaxNumberOfMessagesPerSecond: 1 });
  const { now } = await emulator.clock.get();
  const advancing = emulator.clock.advance("7d");
  await eventually(async () => expect((await emulator.clock.get()).now).not.toBe(now));
  await Promise.all([advancing, emulator.reset()]);
  expect((await emulator.clock.get()).offsetMs).toBe(0);
});
