// Statuses, codes and texts as AWS gave them in recordings, through the SDK.
import { arn, redriveTo, startSqs } from "../support/sqs";

const INVALID = "InvalidParameterValue";
const OLD = "AWS.SimpleQueueService.";
const fifo = { QueueUrl: "q.fifo" };
const entries = (count: number, more = {}) => ({
  Entries: Array.from({ length: count }, (_, i) => ({
    Id: `m${i}`,
    MessageBody: "a",
    ReceiptHandle: "a",
    ...more,
  })),
});
const badId = (name: string, id: string) =>
  `Value ${id} for parameter ${name} is invalid. Reason: ${name} can only include alphanumeric and punctuation characters. 1 to 128 in length.`;
const taskHandle = (name: string) => ({
  TaskHandle: btoa(JSON.stringify({ taskId: "unknown", sourceArn: arn(name) })),
});
const noSuch = (parameter: string) =>
  `The resource that you specified for the ${parameter} parameter doesn't exist.`;
const NEEDS_DEDUPLICATION =
  "The queue should either have ContentBasedDeduplication enabled or MessageDeduplicationId provided explicitly";

// prettier-ignore
const RECORDED = [
  ["receiveMessage", { MaxNumberOfMessages: 11 }, 400, INVALID, "Value 11 for parameter MaxNumberOfMessages is invalid. Reason: Must be between 1 and 10, if provided."],
  ...[21, -1].map((WaitTimeSeconds) => ["receiveMessage", { WaitTimeSeconds }, 400, INVALID, `Value ${WaitTimeSeconds} for parameter WaitTimeSeconds is invalid. Reason: Must be >= 0 and <= 20, if provided.`]),
  ["sendMessage", { MessageBody: "" }, 400, "MissingParameter", "The request must contain the parameter MessageBody."],
  ["sendMessage", { MessageBody: "a".repeat(2 ** 20 + 1) }, 400, INVALID, "One or more parameters are invalid. Reason: Message must be shorter than 1048576 bytes."],
  ["sendMessage", { QueueUrl: "small", MessageBody: "a".repeat(1025) }, 400, INVALID, "One or more parameters are invalid. Reason: Message must be shorter than 1024 bytes."],
  ["sendMessage", { MessageAttributes: { ErrorDetails: { DataType: "String", StringValue: "" } } }, 400, INVALID, "Message (user) attribute 'ErrorDetails' must contain a non-empty value of type 'String'."],
  ...["", "a".repeat(129), "group 123"].flatMap((id) => [
    ["sendMessage", { MessageGroupId: id }, 400, INVALID, badId("MessageGroupId", id)],
    ["sendMessage", { ...fifo, MessageGroupId: "g", MessageDeduplicationId: id }, 400, INVALID, badId("MessageDeduplicationId", id)],
  ]),
  ["sendMessage", { ...fifo, MessageDeduplicationId: "d" }, 400, "MissingParameter", "The request must contain the parameter MessageGroupId."],
  ["sendMessage", { ...fifo, MessageGroupId: "g" }, 400, INVALID, NEEDS_DEDUPLICATION],
  ["sendMessage", { ...fifo, MessageGroupId: "g", MessageDeduplicationId: "d", DelaySeconds: 2 }, 400, INVALID, "Value 2 for parameter DelaySeconds is invalid. Reason: The request include parameter that is not valid for this queue type."],
  ["sendMessageBatch", { ...fifo, ...entries(2, { MessageGroupId: "g" }) }, 400, INVALID, NEEDS_DEDUPLICATION],
  ["sendMessageBatch", { ...fifo, ...entries(2, { MessageDeduplicationId: "d" }) }, 400, INVALID, "The request must contain the parameter MessageGroupId."],
  ["sendMessageBatch", { Entries: [{ Id: "a", MessageBody: "a".repeat(2 ** 20) }, { Id: "b", MessageBody: "b" }] }, 400, `${OLD}BatchRequestTooLong`, "Batch requests cannot be longer than 1048576 bytes. You have sent 1048577 bytes."],
  ...["sendMessageBatch", "deleteMessageBatch", "changeMessageVisibilityBatch"].flatMap((method) => [
    [method, entries(20), 400, `${OLD}TooManyEntriesInBatchRequest`, "Maximum number of entries per request are 10. You have sent 20."],
    ...["", "a:b", "a".repeat(81)].map((Id) => [method, entries(1, { Id }), 400, `${OLD}InvalidBatchEntryId`, "A batch entry id can only contain alphanumeric characters, hyphens and underscores. It can be at most 80 letters long."]),
  ]),
  ["createQueue", { QueueName: "orders", Attributes: { DelaySeconds: "1" } }, 400, "QueueAlreadyExists", "A queue already exists with the same name and a different value for attribute DelaySeconds"],
  ["createQueue", { QueueName: "q.fifo", Attributes: { FifoQueue: "true", ContentBasedDeduplication: "true" } }, 400, "QueueAlreadyExists", "A queue already exists with the same name and a different value for attribute ContentBasedDeduplication"],
  ...["FifoQueue", "ContentBasedDeduplication"].map((name) => ["createQueue", { QueueName: "new", Attributes: { [name]: "false" } }, 400, "InvalidAttributeName", `Unknown Attribute ${name}.`]),
  ...["DeduplicationScope", "FifoThroughputLimit"].map((name) => ["createQueue", { QueueName: "new", Attributes: { [name]: "queue" } }, 400, "InvalidAttributeName", `You can specify the ${name} only when FifoQueue is set to true.`]),
  ["setQueueAttributes", { Attributes: { FifoQueue: "true" } }, 400, "InvalidAttributeName", "Unknown Attribute FifoQueue."],
  ["setQueueAttributes", { ...fifo, Attributes: { FifoQueue: "false" } }, 400, "InvalidAttributeValue", "Invalid value for the parameter FifoQueue. Reason: Modifying queue type is not supported."],
  ["setQueueAttributes", { Attributes: { KmsMasterKeyId: "k", SqsManagedSseEnabled: "true" } }, 400, "InvalidAttributeName", "You can use one type of server-side encryption (SSE) at one time. You can either enable KMS SSE or SQS SSE."],
  ["getQueueAttributes", { QueueUrl: "missing" }, 400, `${OLD}NonExistentQueue`, "The specified queue does not exist."],
  ["purgeQueue", { QueueUrl: "small" }, 403, `${OLD}PurgeQueueInProgress`, "Only one PurgeQueue operation on small is allowed every 60 seconds."],
  ["addPermission", { Label: "crossaccountpermission", AWSAccountIds: ["111111111111"], Actions: ["*"] }, 400, INVALID, "Value crossaccountpermission for parameter Label is invalid. Reason: Already exists."],
  ["removePermission", { Label: "crossaccountpermission2" }, 400, INVALID, "Value crossaccountpermission2 for parameter Label is invalid. Reason: can't find label."],
  ["startMessageMoveTask", { SourceArn: arn("orders") }, 400, INVALID, "Source queue must be configured as a Dead Letter Queue."],
  ["startMessageMoveTask", { SourceArn: arn("dead"), DestinationArn: arn("missing") }, 404, "ResourceNotFoundException", noSuch("DestinationArn")],
  ["startMessageMoveTask", { SourceArn: arn("dead") }, 400, INVALID, "There is already a task running. Only one active task is allowed for a source queue arn at a given time."],
  ["cancelMessageMoveTask", { TaskHandle: "garbage" }, 400, INVALID, "Value for parameter TaskHandle is invalid."],
  ["cancelMessageMoveTask", taskHandle("missing"), 404, "ResourceNotFoundException", noSuch("SourceArn")],
  ["cancelMessageMoveTask", taskHandle("dead"), 404, "ResourceNotFoundException", "Task does not exist."],
] as [string, object, number, string, string][];

async function prepared() {
  const started = await startSqs({ strict: true });
  const { emulator, sqs } = started;
  const small = { attributes: { MaximumMessageSize: 1024, RedrivePolicy: redriveTo("dead") } };
  await emulator.clock.freeze();
  await emulator.seed({
    sqs: { queues: { orders: {}, "q.fifo": {}, small, dead: { messages: ["a", "b"] } } },
  });
  await sqs.purgeQueue({ QueueUrl: "small" });
  await sqs.addPermission({
    QueueUrl: "orders",
    Label: "crossaccountpermission",
    AWSAccountIds: ["111111111111"],
    Actions: ["*"],
  });
  await sqs.startMessageMoveTask({
    SourceArn: arn("dead"),
    DestinationArn: arn("small"),
    MaxNumberOfMessagesPerSecond: 1,
  });
  const refusal = async (method: string, parameters: object) => {
    const before = await emulator.export();
    const error = await sqs[method]({ QueueUrl: "orders", MessageBody: "a", ...parameters }).catch(
      (thrown) => thrown,
    );
    expect(await emulator.export()).toEqual(before);
    return [error.$metadata.httpStatusCode, error.Code, error.message];
  };
  return { ...started, refusal };
}

test.each(RECORDED)("%s, recorded case %#", async (method, parameters, ...expected) => {
  expect(await (await prepared()).refusal(method, parameters)).toEqual(expected);
});

test("an entry over the queue's size fails alone", async () => {
  const { sqs } = await prepared();
  const { Failed } = await sqs.sendMessageBatch({
    QueueUrl: "small",
    Entries: [
      { Id: "a", MessageBody: "a" },
      { Id: "b", MessageBody: "b".repeat(1025) },
    ],
  });
  expect(Failed).toEqual([
    {
      Id: "b",
      SenderFault: true,
      Code: INVALID,
      Message: "One or more parameters cannot be validated. Reason: Message must be shorter than 1024 bytes.",
    },
  ]);
});

test.each([
  ["createQueue", { QueueName: "a b" }, INVALID],
  ["createQueue", { QueueName: "a.fifo" }, INVALID],
  ["createQueue", { QueueName: "a", Attributes: { FifoQueue: "true" } }, INVALID],
  [
    "setQueueAttributes",
    { Attributes: { DelaySeconds: "5", VisibilityTimeout: "43201" } },
    "InvalidAttributeValue",
  ],
  [
    "setQueueAttributes",
    { Attributes: { Policy: `{"a":${"[".repeat(9000)}${"]".repeat(9000)}}` } },
    "InvalidAttributeValue",
  ],
  ["setQueueAttributes", { Attributes: { Policy: "{" } }, "InvalidAttributeValue"],
  ["setQueueAttributes", { Attributes: { constructor: "a" } }, "InvalidAttributeName"],
  ...["missing", "q.fifo"].map((name) => [
    "setQueueAttributes",
    { Attributes: { RedrivePolicy: redriveTo(name) } },
    INVALID,
  ]),
  ["setQueueAttributes", { Attributes: { RedrivePolicy: redriveTo("dead", 0) } }, INVALID],
  ["getQueueAttributes", { AttributeNames: ["Depth"] }, "InvalidAttributeName"],
  ["listQueues", { NextToken: "garbage" }, INVALID],
  ["sendMessage", { QueueUrl: "http://127.0.0.1/111111111111/orders" }, `${OLD}NonExistentQueue`],
  ["sendMessage", { MessageBody: "\ud800" }, "InvalidMessageContents"],
  ["sendMessage", { MessageDeduplicationId: "d" }, INVALID],
  ["sendMessage", { MessageAttributes: { "AWS.x": { DataType: "String", StringValue: "a" } } }, INVALID],
  ["sendMessage", { MessageAttributes: { n: { DataType: "Number", StringValue: "one" } } }, INVALID],
  ["sendMessageBatch", entries(0), `${OLD}EmptyBatchRequest`],
  ["sendMessageBatch", entries(2, { Id: "same" }), `${OLD}BatchEntryIdsNotDistinct`],
  ["deleteMessage", { ReceiptHandle: "garbage" }, "ReceiptHandleIsInvalid"],
  ["tagQueue", { Tags: { ["k".repeat(129)]: "v" } }, INVALID],
])("%s, case %#", async (method, parameters, code) => {
  expect((await (await prepared()).refusal(method, parameters))[1]).toBe(code);
});
