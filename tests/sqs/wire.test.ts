import fc from "fast-check";
import { connect } from "../../src";
import { runBin, startBin } from "../support/bin";
import { bodies, query, redriveTo, sqsClient, startSqs } from "../support/sqs";

describe("the Query protocol", () => {
  test("lists and maps are flattened both ways, and text survives", async () => {
    const { emulator, url, receive, attributes } = await startSqs();
    const created = await query(
      emulator.sqs.url,
      "Action=CreateQueue&QueueName=orders&Attribute.1.Name=VisibilityTimeout&Attribute.1.Value=0&Tag.1.Key=a&Tag.1.Value=b",
    );
    expect([created.all("QueueUrl"), (await attributes("orders")).VisibilityTimeout]).toEqual([
      [url("orders")],
      "0",
    ]);
    expect((await query(url("orders"), "Action=ListQueueTags")).body).toContain(
      "<ListQueueTagsResult><Tag><Key>a</Key><Value>b</Value></Tag>",
    );

    const entry = "SendMessageBatchRequestEntry";
    const sent = await query(url("orders"), {
      Action: "SendMessageBatch",
      [`${entry}.10.Id`]: "empty",
      [`${entry}.2.Id`]: "full",
      [`${entry}.2.MessageBody`]: "a&amp;<b>\r\n+€",
      [`${entry}.2.MessageAttribute.1.Name`]: "b",
      [`${entry}.2.MessageAttribute.1.Value.DataType`]: "Binary",
      [`${entry}.2.MessageAttribute.1.Value.BinaryValue`]: "AP8=",
    });
    expect(sent.body).toMatch(/<SendMessageBatchResultEntry><Id>full<.*<BatchResultErrorEntry><Id>empty</);
    expect(bodies(await receive("orders"))).toEqual(["a&amp;<b>\r\n+€"]);
    const received = await (
      await fetch(
        `${url("orders")}?Action=ReceiveMessage&MessageAttributeName.1=All&AttributeName=ApproximateReceiveCount`,
      )
    ).text();
    expect(received).toContain(
      "<Body>a&amp;amp;&lt;b&gt;&#13;\n+€</Body><Attribute><Name>ApproximateReceiveCount</Name><Value>2</Value></Attribute>",
    );
    expect(received).toContain(
      "<MessageAttribute><Name>b</Name><Value><DataType>Binary</DataType><BinaryValue>AP8=</BinaryValue></Value>",
    );
    expect((await query(url("orders"), "Action=PurgeQueue")).body).toMatch(
      /<PurgeQueueResponse xmlns="[^"]+"><ResponseMetadata>/,
    );
  });

  test("lists and maps may be named in the plural, but have no members", async () => {
    const { emulator, sqs, url, attributes } = await startSqs();
    const ask = (parameters: string) => query(url("orders"), `Action=${parameters}`);
    await query(
      emulator.sqs.url,
      "Action=CreateQueue&QueueName=orders&Attributes.1.Name=VisibilityTimeout&Attributes.1.Value=0&tags.1.Key=a&tags.1.Value=1",
    );
    await ask(
      "TagQueue&Tags.1.Key=env&Tags.1.Value=dev&Tags.2.Key=b&Tags.2.Value=2&Tag.1.Key=c&Tag.1.Value=3",
    );
    await ask("UntagQueue&TagKeys.1=b&TagKey=");
    expect((await sqs.listQueueTags({ QueueUrl: url("orders") })).Tags).toEqual({
      a: "1",
      env: "dev",
      c: "3",
    });
    await ask("AddPermission&Label=l&AWSAccountIds.1=111111111111&Actions.1=SendMessage");
    expect(await attributes("orders")).toMatchObject({
      VisibilityTimeout: "0",
      Policy: expect.stringMatching(/111111111111.*SendMessage/),
    });

    const attribute = (prefix: string, name: string, value: string) =>
      `&${prefix}.1.Name=${name}&${prefix}.1.Value.DataType=String&${prefix}.1.Value.StringValue=${value}`;
    const trace = "Root=1-5759e988-bd862e3fe1be46a994272793";
    await ask(`SendMessage&MessageBody=a${attribute("MessageAttributes", "kind", "single")}`);
    await ask(
      "SendMessageBatch&Entries.1.Id=b&Entries.1.MessageBody=b" +
        attribute("Entries.1.MessageAttributes", "kind", "batch") +
        attribute("Entries.1.MessageSystemAttributes", "AWSTraceHeader", trace),
    );
    const received = await ask(
      "ReceiveMessage&MaxNumberOfMessages=2&MessageAttributeNames.1=All&AttributeNames.1=SenderId&MessageSystemAttributeNames.1=AWSTraceHeader",
    );
    expect([received.all("StringValue"), received.all("Value")]).toEqual([
      ["single", "batch"],
      ["000000000000", "000000000000", trace],
    ]);
    expect((await ask("ReceiveMessage&MessageAttributeNames.member.1=All")).status).toBe(400);
    expect((await ask("TagQueue&Tags.member.1.Key=a&Tags.member.1.Value=b")).all("Code")).toEqual([
      "MalformedQueryString",
    ]);
  });

  const acceptJson = { headers: { accept: "application/json" } };

  test("a caller that accepts JSON gets it", async () => {
    const { emulator, url, create, send } = await startSqs();
    const ask = async (form: string, to = url("orders")) =>
      JSON.parse((await query(to, form, acceptJson)).body);
    const receive = async () =>
      (await ask("Action=ReceiveMessage")).ReceiveMessageResponse.ReceiveMessageResult;
    await create("orders");
    await send("orders", '"a\r');
    expect(await receive()).toMatchObject({ messages: [{ Body: '"a\r' }] });
    expect(await receive()).toEqual({ messages: null });
    expect(await ask("Action=ListQueues", emulator.sqs.url)).toMatchObject({
      ListQueuesResponse: { ListQueuesResult: { queueUrls: [url("orders")] } },
    });
    expect(await ask("Action=GetQueueAttributes&AttributeName.1=DelaySeconds")).toMatchObject({
      GetQueueAttributesResponse: {
        GetQueueAttributesResult: { Attributes: [{ Name: "DelaySeconds", Value: "0" }] },
      },
    });
    expect(await ask("Action=Nope")).toMatchObject({ Error: { Code: "InvalidAction", Type: "Sender" } });
  });

  test.each(["CreateQueue", "ListQueues"])("%s is refused at a queue's URL", async (Action) => {
    const { status, all } = await query((await startSqs()).url("orders"), { Action, QueueName: "new" });
    expect([status, all("Message")]).toEqual([400, [`The action ${Action} is not valid for this endpoint.`]]);
  });

  test.each([{}, acceptJson])("no action is an unknown operation, in XML, with %j", async (init) => {
    const response = await fetch((await startSqs()).url("orders"), init);
    expect([response.status, await response.text()]).toEqual([404, "<UnknownOperationException/>"]);
  });

  test.each([
    [
      "Action=GetQueueUrl&QueueName=missing",
      {},
      "AWS.SimpleQueueService.NonExistentQueue",
      "The specified queue does not exist for this wsdl version.",
    ],
    ["Action=constructor", {}, "InvalidAction", "constructor"],
    ["Action=CreateQueue&QueueName=%ff", {}, "MalformedQueryString", "UTF-8"],
    [
      "Action=ListQueues",
      { headers: { origin: "https://other.test" } },
      "MissingAuthenticationToken",
      "missing",
    ],
  ])("%s with %j is refused", async (form, init, code, message) => {
    const { all } = await query((await startSqs()).emulator.sqs.url, form, init);
    expect([all("Type"), all("Code"), all("Message")]).toEqual([
      ["Sender"],
      [code],
      [expect.stringContaining(message)],
    ]);
  });
});

test("mutated and huge requests never cause a 500, with the heap capped", async () => {
  const server = await startBin(["--sqs-port", "0", "--silent"], {
    env: { NODE_OPTIONS: "--max-old-space-size=256" },
  });
  const { sqs } = await connect(server.origin);
  await sqs.queue("q.fifo").create();
  const statusOf = async (action: string | undefined, body: string) =>
    (await query(sqs.url, body, { headers: action ? { "x-amz-target": `AmazonSQS.${action}` } : {} })).status;
  for (const body of [
    "[".repeat(5e6),
    `{"a":[${"{},".repeat(2e6)}1]}`,
    "a=1&".repeat(1e6),
    "a.".repeat(3e6),
    " ".repeat(2e7),
  ]) {
    for (const action of ["SendMessage", undefined])
      expect([400, 404]).toContain(await statusOf(action, body));
  }

  const message = {
    MessageBody: "a",
    MessageGroupId: "g",
    MessageDeduplicationId: "d",
    MessageAttributes: { a: { DataType: "Binary", BinaryValue: "AA==" } },
  };
  const valid = {
    QueueUrl: "q.fifo",
    QueueName: "q",
    ...message,
    Entries: [{ Id: "a", ...message }],
    Attributes: { DelaySeconds: "0" },
    Tags: { a: "b" },
  };
  const names = [
    ...Object.keys(valid),
    "AttributeNames",
    "MaxNumberOfMessages",
    "ReceiptHandle",
    "SourceArn",
    "TaskHandle",
    "NextToken",
    "Label",
  ];
  const actions = fc.constantFrom(
    "SendMessage",
    "SendMessageBatch",
    "ReceiveMessage",
    "DeleteMessageBatch",
    "CreateQueue",
    "SetQueueAttributes",
    "TagQueue",
    "ListQueues",
    "AddPermission",
    "CancelMessageMoveTask",
  );
  const steps = fc.array(
    fc.constantFrom(
      "Attribute",
      "MessageAttribute",
      "SendMessageBatchRequestEntry",
      "Tag",
      "1",
      "Name",
      "Value",
      "Id",
      "__proto__",
      "MessageBody",
    ),
    { minLength: 1, maxLength: 5 },
  );
  const property = fc.asyncProperty(
    actions,
    fc.constantFrom(...names),
    fc.jsonValue({ maxDepth: 2 }),
    fc.array(steps),
    async (action, name, value, paths) => {
      expect(await statusOf(action, JSON.stringify({ ...valid, [name]: value }))).toBeLessThan(500);
      expect(
        await statusOf(
          undefined,
          `Action=${action}&QueueUrl=q.fifo&${paths.map((path) => `${path.join(".")}=a`).join("&")}`,
        ),
      ).toBeLessThan(500);
    },
  );
  await fc.assert(property, { seed: 20_260_101, numRuns: 300 });
});

describe("with a key pair", () => {
  const credentials = { accessKeyId: "AKIDEXAMPLE", secretAccessKey: "a secret" };

  test("signatures are verified, over HTTPS too", async () => {
    const { emulator, create, send, log } = await startSqs({ sqs: { credentials }, https: true });
    await create("orders").then(() => send("orders", "é"));
    const listWith = (changes) =>
      sqsClient({ ...emulator.sqs.clientConfig, maxAttempts: 1, ...changes }).sqs.listQueues({});
    await expect(
      listWith({ credentials: { ...credentials, secretAccessKey: "wrong" } }),
    ).rejects.toMatchObject({ name: "SignatureDoesNotMatch" });
    await expect(
      listWith({ credentials: { ...credentials, accessKeyId: "000000000000" } }),
    ).rejects.toMatchObject({ name: "InvalidClientTokenId" });
    await expect(listWith({ systemClockOffset: -3_600_000 })).rejects.toThrow("Signature expired");
    expect(log.join()).not.toMatch(/[0-9a-f]{64}|a secret/);
  });

  test("unsigned requests are refused, a presigned one is not, and the control API needs its token", async () => {
    const { emulator, sqs } = await startSqs({ sqs: { credentials } });
    expect((await query(emulator.sqs.url, "Action=ListQueues")).all("Code")).toEqual([
      "MissingAuthenticationToken",
    ]);
    const request = {
      method: "GET",
      protocol: "http:",
      hostname: "127.0.0.1",
      path: "/",
      headers: { host: new URL(emulator.sqs.url).host },
      query: { Action: "ListQueues", QueueNamePrefix: "a b*" },
    };
    const presigned = `${emulator.sqs.url}/?${new URLSearchParams((await (await sqs.config.signer()).presign(request)).query)}`;
    expect([(await fetch(presigned)).status, (await fetch(`${presigned}&MaxResults=1`)).status]).toEqual([
      200, 403,
    ]);
    await expect(connect(emulator.url)).rejects.toThrow("needs its token");
    expect(
      (await connect(emulator.url, { token: emulator.token })).sqs.clientConfig.credentials.secretAccessKey,
    ).toBe("<secret>");
  });
});

describe("the test kit", () => {
  test.each([true, { credentials: { accessKeyId: "id", secretAccessKey: "secret" } }])(
    "a sandbox has its own SQS account, with sqs: %j",
    async (sqs) => {
      const main = await startSqs({ sqs });
      const sandbox = await main.emulator.sandbox();
      const own = sqsClient(sandbox.sqs.clientConfig);
      for (const { create, send } of [main, own]) await create("orders").then(() => send("orders", "a"));
      await expect(main.sqs.purgeQueue({ QueueUrl: own.url("orders") })).rejects.toMatchObject({
        name: "QueueDoesNotExist",
      });
      await sandbox.clock.advance("4d");
      expect([bodies(await main.receive("orders")), await own.receive("orders")]).toEqual([["a"], []]);
      await sandbox.stop();
      await expect(own.sqs.getQueueUrl({ QueueName: "orders" })).rejects.toMatchObject({
        name: "InvalidClientTokenId",
      });
    },
  );

  test("faults hit SQS calls", async () => {
    const { emulator, create, send, receive, remove, queue } = await startSqs();
    await create("orders");
    await emulator.faults.add({ error: "ServiceUnavailable", calls: 1 });
    await queue.create();
    await expect(send("orders", "a")).rejects.toMatchObject({
      name: "ServiceUnavailable",
      $metadata: { attempts: 3 },
    });
    await emulator.faults.add({ operation: "ReceiveMessage", duplicate: true, attempts: 1 });
    await send("orders", "b");
    await remove("orders", (await receive("orders"))[0]);
    expect(bodies(await receive("orders"))).toEqual(["b"]);
    expect((await emulator.transactions()).operations["sqs:SendMessage"]).toMatchObject({
      count: 1,
      refused: 3,
    });
  });

  test("a seed is exported as it came, and fits a sandbox", async () => {
    const message = {
      text: "a",
      group: "g",
      deduplicationId: "d",
      traceHeader: "Root=1",
      deadLetteredFrom: "old.fifo",
      attributes: { n: { DataType: "Number", StringValue: "1" } },
    };
    const queues = {
      "dead.fifo": {},
      "q.fifo": {
        attributes: { RedrivePolicy: redriveTo("dead.fifo") },
        tags: { a: "b" },
        messages: [message],
      },
    };
    const { emulator } = await startSqs();
    await emulator.clock.freeze();
    await emulator.seed({ sqs: { queues } });
    expect((await emulator.export()).sqs).toEqual({ queues });
    expect(await (await emulator.sandbox()).seed(await emulator.export())).toMatchObject({
      createdQueues: 2,
      messages: 1,
    });
    await expect(emulator.queue("q.fifo").send("no group")).rejects.toThrow('needs a "group"');
    expect(await emulator.queue("q.fifo").moveTo("dead.fifo")).toBe(1);
  });

  test("an export can be imported whatever has happened to its queues", async () => {
    const { emulator, sqs, url, create, send } = await startSqs();
    await create("dead").then(() => create("orders", { RedrivePolicy: redriveTo("dead") }));
    await send("orders", "a".repeat(2000));
    await sqs.setQueueAttributes({ QueueUrl: url("orders"), Attributes: { MaximumMessageSize: "1024" } });
    await sqs.deleteQueue({ QueueUrl: url("dead") });
    expect(await (await emulator.sandbox()).seed(await emulator.export())).toMatchObject({ messages: 1 });
  });

  test("a page cannot pass for a signed client", async () => {
    const { emulator } = await startSqs();
    const init = { headers: { origin: "https://other.test" } };
    expect((await query(`${emulator.sqs.url}/?X-Amz-Credential=x`, "Action=ListQueues", init)).status).toBe(
      403,
    );
  });

  test("the subcommands and exec", async () => {
    const { emulator, create, receive } = await startSqs();
    await create("q.fifo");
    await runBin(["send", "q.fifo", "a", "--group", "g", "--url", emulator.url]);
    expect((await runBin(["ls", "--sqs", "--url", emulator.url])).stdout).toMatch(
      /q\.fifo +sqs +000000000000 +1/,
    );
    expect(bodies(await receive("q.fifo"))).toEqual(["a"]);

    const source = `
      const { SQS } = require(${JSON.stringify(require.resolve("@aws-sdk/client-sqs"))});
      if (/^http:..127/.test(process.env.AWS_ENDPOINT_URL_SQS)) new SQS().createQueue({ QueueName: "a" }).then((made) => console.log(made.QueueUrl));`;
    expect((await runBin(["exec", "--sqs-port", "0", "--", process.execPath, "-e", source])).stdout).toMatch(
      /^http:\/\/127.*\/000000000000\/a\n$/,
    );
  });
});
