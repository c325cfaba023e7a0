import { startSqs } from "../support/sqs";

const typed = (DataType: string, StringValue: string) => ({ DataType, StringValue });

async function startQueue() {
  const started = await startSqs();
  await started.create("q");
  return {
    ...started,
    put: (MessageAttributes) => started.send("q", "a", { MessageAttributes }),
    get: () => started.receive("q", { MessageAttributeNames: ["All"], MessageSystemAttributeNames: ["All"] }),
  };
}

test("a trace header becomes AWSTraceHeader, unless the message has its own", async () => {
  const { sqs, url, send, get } = await startQueue();
  sqs.middlewareStack.add(
    (next) => (args) => {
      (args.request as { headers: object }).headers["X-Amzn-Trace-Id"] = "Root=header";
      return next(args);
    },
    { step: "build" },
  );
  expect((await send("q", "a")).MD5OfMessageSystemAttributes).toBeUndefined();
  const MessageSystemAttributes = { AWSTraceHeader: typed("String", "Root=own") };
  const Entries = [
    { Id: "b", MessageBody: "b" },
    { Id: "c", MessageBody: "c", MessageSystemAttributes },
  ];
  await sqs.sendMessageBatch({ QueueUrl: url("q"), Entries });
  expect((await get()).map(({ Attributes }) => Attributes.AWSTraceHeader)).toEqual([
    "Root=header",
    "Root=header",
    "Root=own",
  ]);
});

test.each([
  ["007.500", "7.5"],
  ["-0100.00", "-100"],
  ["000", "0"],
  ["01.0e126", "1e126"],
  ["0.10e-127", "0.1e-127"],
  [`0${"9".repeat(38)}`, "9".repeat(38)],
])("the number %s arrives as %s, and each digest is of what that side sees", async (sent, trimmed) => {
  const { put, get } = await startQueue();
  const untidy = await put({ n: typed("Number.x", sent) });
  const tidy = await put({ n: typed("Number.x", trimmed) });
  expect(untidy.MD5OfMessageAttributes).not.toBe(tidy.MD5OfMessageAttributes);
  expect((await get())[0]).toMatchObject({
    MessageAttributes: { n: { StringValue: trimmed } },
    MD5OfMessageAttributes: tidy.MD5OfMessageAttributes,
  });
});

test.each(["1e999", "1.1e126", "9e-129", "9".repeat(39)])("the number %s is refused", async (value) => {
  await expect((await startQueue()).put({ n: typed("Number", value) })).rejects.toThrow("has a value that");
});

test("a name may have letters of any script, but no other signs", async () => {
  const { put, get } = await startQueue();
  await put({ "größe.1": typed("String", "a") });
  expect(Object.keys((await get())[0].MessageAttributes)).toEqual(["größe.1"]);
  await expect(put({ "a§": typed("String", "a") })).rejects.toThrow("is invalid");
});

test("each 64 KB of a payload is a transaction", async () => {
  const { emulator, sqs, url, send, receive } = await startQueue();
  const MessageBody = "a".repeat(64 * 1024);
  await send("q", MessageBody);
  await send("q", MessageBody, { MessageAttributes: { a: typed("String", "a") } });
  await sqs.sendMessageBatch({ QueueUrl: url("q"), Entries: ["a", "b"].map((Id) => ({ Id, MessageBody })) });
  await receive("q");
  await receive("q");
  expect((await emulator.transactions()).operations).toMatchObject({
    "sqs:SendMessage": { count: 3 },
    "sqs:SendMessageBatch": { count: 2 },
    "sqs:ReceiveMessage": { count: 5 },
  });
});
