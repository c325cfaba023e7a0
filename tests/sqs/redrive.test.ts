import { arn, bodies, redriveTo, startSqs } from "../support/sqs";

const allow = (redrivePermission: string, sourceQueueArns?: unknown) => ({
  RedriveAllowPolicy: JSON.stringify({ redrivePermission, sourceQueueArns }),
});

test("a redrive policy needs its maxReceiveCount", async () => {
  const { create } = await startSqs();
  await create("dead");
  const RedrivePolicy = JSON.stringify({ deadLetterTargetArn: arn("dead") });
  await expect(create("jobs", { RedrivePolicy })).rejects.toThrow("mandatory attribute: maxReceiveCount");
});

test("a queue may be its own dead-letter queue, and keeps its messages", async () => {
  const { sqs, url, create, send, receive } = await startSqs();
  await create("jobs", { VisibilityTimeout: "0" });
  await sqs.setQueueAttributes({ QueueUrl: url("jobs"), Attributes: { RedrivePolicy: redriveTo("jobs") } });
  await send("jobs", "a");
  await receive("jobs");
  expect(bodies(await receive("jobs"))).toEqual(["a"]);
});

test("a dead-letter queue chooses its sources, and earlier ones stay", async () => {
  const { sqs, url, create } = await startSqs();
  const set = (name: string, Attributes) => sqs.setQueueAttributes({ QueueUrl: url(name), Attributes });
  const toDead = { RedrivePolicy: redriveTo("dead") };
  await create("dead", allow("byQueue", [arn("listed")]));
  await create("listed", toDead);
  await expect(create("other", toDead)).rejects.toThrow("does not allow");
  await set("dead", allow("denyAll"));
  await set("listed", { DelaySeconds: "1" });
  await create("other");
  await expect(set("other", toDead)).rejects.toThrow("does not allow");
});

test.each([
  [allow("nope"), "redrivePermission must be"],
  [allow("byQueue"), "one or more"],
  [allow("byQueue", arn("a")), "list of ARNs"],
  [allow("byQueue", Array(11).fill(arn("a"))), "at most 10"],
  [allow("denyAll", [arn("a")]), "needs the byQueue"],
])("malformed allow policy %# is refused", async (attributes, reason) => {
  await expect((await startSqs()).create("dead", attributes)).rejects.toThrow(reason);
});
