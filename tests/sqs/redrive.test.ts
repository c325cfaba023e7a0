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

test("a null is dropped from a RedriveAllowPolicy", async () => {
  const { sqs, url, create, attributes } = await startSqs();
  await create("dead", allow("allowAll", null));
  expect(await attributes("dead")).toMatchObject(allow("allowAll"));
  await create("dead", allow("allowAll"));
  await sqs.setQueueAttributes({ QueueUrl: url("dead"), Attributes: allow("denyAll", null) });
  expect(await attributes("dead")).toMatchObject(allow("denyAll"));
});

test.each([
  ["by hand", "", 60_000],
  ["by hand, with its count", "", 60_000],
  ["by hand", ".fifo", 60_000],
  ["by a task", "", 60_000],
  ["as a dead letter", ".fifo", 60_000],
  ["as a dead letter", "", 0],
])("a message moved %s to other%s is not received before it was sent", async (how, suffix, laterMs) => {
  const { emulator, sqs, create, send, receive } = await startSqs();
  const [from, to] = [`jobs${suffix}`, `other${suffix}`];
  const timesIn = async (name: string) => {
    const [{ Attributes }] = await receive(name, { MessageSystemAttributeNames: ["All"] });
    return [Number(Attributes.SentTimestamp), Number(Attributes.ApproximateFirstReceiveTimestamp)];
  };
  await emulator.clock.freeze();
  await create(to);
  await create(from, { RedrivePolicy: redriveTo(to) });
  await create(`source${suffix}`, { RedrivePolicy: redriveTo(from) });
  await send(from, "a", suffix ? { MessageGroupId: "g" } : {});
  const [sentAt] = await timesIn(from);
  await emulator.clock.advance("1m");

  if (how === "as a dead letter") await receive(from);
  else if (how === "by a task") {
    await sqs.startMessageMoveTask({ SourceArn: arn(from), DestinationArn: arn(to) });
    await emulator.clock.run("0s");
  } else await emulator.sqs.queue(from).moveTo(to, { keepDequeueCount: how.includes("count") });
  expect(await timesIn(to)).toEqual([sentAt + laterMs, sentAt + laterMs]);
});
