import { queueNames, start, temporaryFolder } from "../support/emulator";
import { arn, bodies, redriveTo, sqsClient, startSqs } from "../support/sqs";

test("SQS is off unless asked for, and its queues are not Azure's", async () => {
  const { emulator } = await start();
  expect(() => emulator.sqs).toThrow("SQS is off");
  const { create, service } = await startSqs();
  await create("orders");
  expect(await queueNames(service)).toEqual([]);
});

test("a queue is created once, found by name, and deleted", async () => {
  const { sqs, url, create } = await startSqs();
  expect((await create("Orders_1", { DelaySeconds: "5" })).QueueUrl).toBe(url("Orders_1"));
  for (const same of [{}, { DelaySeconds: "05", VisibilityTimeout: "30" }]) await create("Orders_1", same);
  expect((await sqs.getQueueUrl({ QueueName: "Orders_1" })).QueueUrl).toBe(url("Orders_1"));
  await sqs.deleteQueue({ QueueUrl: url("Orders_1") });
  await expect(sqs.getQueueUrl({ QueueName: "Orders_1" })).rejects.toMatchObject({
    name: "QueueDoesNotExist",
  });
  expect((await sqs.listQueues({})).QueueUrls).toBeUndefined();
});

test("URLs follow the request's host, and work under any", async () => {
  const { emulator, create, sqs, receive } = await startSqs();
  await create("orders");
  const endpoint = emulator.sqs.url.replace("127.0.0.1", "localhost");
  const { QueueUrl } = await sqsClient({ ...emulator.sqs.clientConfig, endpoint }).sqs.getQueueUrl({
    QueueName: "orders",
  });
  expect(QueueUrl).toBe(`${endpoint}/000000000000/orders`);
  await sqs.sendMessage({ QueueUrl, MessageBody: "a" });
  expect(bodies(await receive("orders"))).toEqual(["a"]);
});

test("listings filter and page", async () => {
  const { sqs, url, create } = await startSqs();
  await create("dead");
  for (const name of ["job-c", "job-a", "job-b"]) await create(name, { RedrivePolicy: redriveTo("dead") });
  const first = await sqs.listQueues({ QueueNamePrefix: "job", MaxResults: 2 });
  const second = await sqs.listQueues({ QueueNamePrefix: "job", MaxResults: 2, NextToken: first.NextToken });
  expect([first.QueueUrls, second.QueueUrls, second.NextToken]).toEqual([
    [url("job-a"), url("job-b")],
    [url("job-c")],
    undefined,
  ]);
  await sqs.setQueueAttributes({ QueueUrl: url("job-b"), Attributes: { RedrivePolicy: "" } });
  expect((await sqs.listDeadLetterSourceQueues({ QueueUrl: url("dead") })).queueUrls).toEqual([
    url("job-a"),
    url("job-c"),
  ]);
});

test("attributes have AWS's defaults and the three counts", async () => {
  const { create, send, receive, attributes } = await startSqs();
  await create("orders");
  await send("orders", "leased").then(() => receive("orders"));
  await Promise.all([
    send("orders", "a"),
    send("orders", "b"),
    send("orders", "later", { DelaySeconds: 60 }),
  ]);
  expect(await attributes("orders")).toEqual({
    QueueArn: arn("orders"),
    ApproximateNumberOfMessages: "2",
    ApproximateNumberOfMessagesNotVisible: "1",
    ApproximateNumberOfMessagesDelayed: "1",
    CreatedTimestamp: expect.stringMatching(/^\d{10}$/),
    LastModifiedTimestamp: expect.stringMatching(/^\d{10}$/),
    DelaySeconds: "0",
    MaximumMessageSize: "1048576",
    MessageRetentionPeriod: "345600",
    ReceiveMessageWaitTimeSeconds: "0",
    VisibilityTimeout: "30",
    SqsManagedSseEnabled: "true",
  });
});

test("the two kinds of encryption replace each other", async () => {
  const { sqs, url, create, attributes } = await startSqs();
  await create("orders", { KmsMasterKeyId: "key" });
  expect(await attributes("orders")).toMatchObject({
    KmsMasterKeyId: "key",
    KmsDataKeyReusePeriodSeconds: "300",
    SqsManagedSseEnabled: "false",
  });
  await sqs.setQueueAttributes({ QueueUrl: url("orders"), Attributes: { SqsManagedSseEnabled: "true" } });
  expect(Object.keys(await attributes("orders")).filter((name) => name.startsWith("Kms"))).toEqual([]);
});

test("creating a queue again with other tags is refused", async () => {
  const { sqs } = await startSqs();
  const create = (tags?) => sqs.createQueue({ QueueName: "orders", tags });
  for (const tags of [{ a: "1" }, { a: "1" }, undefined]) await create(tags);
  for (const tags of [{ a: "2" }, { b: "1" }])
    await expect(create(tags)).rejects.toMatchObject({ name: "QueueNameExists" });
});

test("tags and permissions are kept, across a restart too", async () => {
  const location = temporaryFolder();
  const first = await startSqs({ location });
  const { QueueUrl } = await first.sqs.createQueue({ QueueName: "orders", tags: { a: "1", b: "2" } });
  await first.sqs.tagQueue({ QueueUrl, Tags: { b: "3", c: "" } });
  await first.sqs.untagQueue({ QueueUrl, TagKeys: ["a", "unknown"] });
  await first.sqs.addPermission({
    QueueUrl,
    Label: "shop",
    AWSAccountIds: ["111111111111"],
    Actions: ["SendMessage"],
  });
  await first.emulator.stop();

  const { sqs, attributes } = await startSqs({ location });
  expect((await sqs.listQueueTags({ QueueUrl })).Tags).toEqual({ b: "3", c: "" });
  expect(JSON.parse((await attributes("orders")).Policy)).toEqual({
    Version: "2008-10-17",
    Id: `${arn("orders")}/SQSDefaultPolicy`,
    Statement: [
      {
        Sid: "shop",
        Effect: "Allow",
        Principal: { AWS: "arn:aws:iam::111111111111:root" },
        Action: "SQS:SendMessage",
        Resource: arn("orders"),
      },
    ],
  });
  await sqs.removePermission({ QueueUrl, Label: "shop" });
  expect(await attributes("orders")).not.toHaveProperty("Policy");
});

test.each([false, true])(
  "with strict %s, purging and re-creating have their cool-downs or not",
  async (strict) => {
    const { emulator, sqs, url, create, send, receive } = await startSqs({ strict });
    const outcome = (call) =>
      call.then(
        () => "OK",
        (error) => error.name,
      );
    await Promise.all([create("orders"), create("gone")]);
    await send("orders", "a");
    await Promise.all([
      sqs.purgeQueue({ QueueUrl: url("orders") }),
      sqs.deleteQueue({ QueueUrl: url("gone") }),
    ]);
    expect(await receive("orders")).toEqual([]);
    const again = () =>
      Promise.all([sqs.purgeQueue({ QueueUrl: url("orders") }), create("gone")].map(outcome));
    await emulator.clock.advance("55s");
    expect(await again()).toEqual(strict ? ["PurgeQueueInProgress", "QueueDeletedRecently"] : ["OK", "OK"]);
    await emulator.clock.advance("5s");
    expect(await again()).toEqual(["OK", "OK"]);
  },
);
