// What becomes of a setting that is taken out of the seed between two starts on the same folder.
import { startIron } from "../ironmq/support";
import { temporaryFolder } from "../support/emulator";
import { startSqs } from "../support/sqs";

test("SQS's attributes and tags go back to their defaults, and a client's stay", async () => {
  const location = temporaryFolder();
  const startWith = (queue) => startSqs({ location, seed: { sqs: { queues: { q: queue, dead: {} } } } });
  const RedrivePolicy = { deadLetterTargetArn: "dead", maxReceiveCount: 2 };
  const first = await startWith({
    attributes: { VisibilityTimeout: 5, MaximumMessageSize: 2048, KmsMasterKeyId: "key", RedrivePolicy },
    tags: { gone: "1", stays: "2" },
    messages: ["a"],
  });
  await first.sqs.setQueueAttributes({ QueueUrl: first.url("q"), Attributes: { DelaySeconds: "7" } });
  await first.sqs.tagQueue({ QueueUrl: first.url("q"), Tags: { client: "3" } });
  await first.emulator.stop();

  const { sqs, url, attributes } = await startWith({
    attributes: { MaximumMessageSize: 2048 },
    tags: { stays: "2" },
  });
  const now = await attributes("q");
  expect(now).toMatchObject({
    VisibilityTimeout: "30",
    SqsManagedSseEnabled: "true",
    MaximumMessageSize: "2048",
    DelaySeconds: "7",
    ApproximateNumberOfMessages: "1",
  });
  expect([now.RedrivePolicy, now.KmsMasterKeyId]).toEqual([undefined, undefined]);
  expect((await sqs.listQueueTags({ QueueUrl: url("q") })).Tags).toEqual({ stays: "2", client: "3" });
});

const subscribers = [{ name: "one", url: "ironmq:///copies" }];

test.each([
  [{ message_timeout: 5, dead_letter: { queue_name: "dead" } }, {}, { type: "pull" }],
  [
    { dead_letter: { queue_name: "dead", max_reservations: 2 } },
    { dead_letter: { queue_name: "dead" } },
    { type: "pull", dead_letter: { queue_name: "dead", max_reservations: 10 } },
  ],
  [
    { type: "unicast", push: { subscribers, retries: 9, error_queue: "errors" } },
    { push: { subscribers } },
    { type: "multicast", push: { subscribers, retries: 3, retries_delay: 60, error_queue: "" } },
  ],
  [{ push: { subscribers } }, {}, { type: "pull" }],
])("IronMQ's %j, edited to %j", async (before, after, expected) => {
  const location = temporaryFolder();
  const startWith = (settings) =>
    startIron({
      location,
      seed: { ironmq: { queues: { q: { settings, messages: [{ text: "a", delay: "1h" }] } } } },
    });
  const first = await startWith(before);
  await first.ok("PATCH", "/q", { queue: { message_expiration: 9000 } });
  await first.emulator.stop();

  const { emulator, ok, log } = await startWith(after);
  expect((await ok("GET", "/q")).queue).toEqual({
    project_id: expect.any(String),
    name: "q",
    size: 1,
    total_messages: 1,
    message_timeout: 60,
    message_expiration: 9000,
    ...expected,
  });
  await emulator.clock.run("61m");
  expect(await emulator.ironmq.queue(expected.type === "pull" ? "q" : "copies").counts()).toMatchObject({
    ready: 1,
  });
  expect(log.filter((line) => line.startsWith("error"))).toEqual([]);
});
