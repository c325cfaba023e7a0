const net = require("node:net");
const { QueueClient } = require("@azure/storage-queue");
const { ChangeMessageVisibilityBatchCommand, CreateQueueCommand } = require("@aws-sdk/client-sqs");
const { click, expect, originOf, rows, sqsOf, test, withMessages } = require("./support");

test("the log groups retries, gives reasons, and counts transactions", async ({ page, open }) => {
  const { emulator, queue } = await open("/requests", withMessages([]));
  await emulator.faults.add({ error: "ServerBusy", attempts: 2 });
  await queue.receiveMessages();
  await queue.peekMessages();
  await expect(queue.deleteMessage("unknown", "AAAA")).rejects.toThrow();
  await expect(rows(page, "Requests")).toHaveText([
    /404 MessageNotFound No message has this id/,
    /PeekMessages/,
    /200 OK 0 messages3 attempts/,
  ]);
  await expect(page.getByText("3 transactions")).toBeVisible();
  await page.getByLabel("Refused only").click();
  await expect(rows(page, "Requests")).toHaveCount(2);
});

test("each attempt shows its time", async ({ page, open }) => {
  const { emulator, queue } = await open("/requests", withMessages([]));
  await emulator.faults.add({ error: "ServerBusy", attempts: 1 });
  await queue.peekMessages();
  await page.getByText("2 attempts").click();
  await expect(page.getByRole("listitem")).toHaveText([
    /^\d\d:\d\d:\d\d\.\d{3} 503/,
    /^\d\d:\d\d:\d\d\.\d{3} 200/,
  ]);
});

test("a wrong secret, a wrong account and a wrong port each show the operation and the real cause", async ({
  page,
  open,
}) => {
  const credentials = { accessKeyId: "shop", secretAccessKey: "right" };
  const { emulator } = await open("/requests", { sqs: { credentials } });
  await page.getByLabel("Token").fill(emulator.token);
  await click(page, "Open");
  const create = (changes) => sqsOf(emulator, changes).send(new CreateQueueCommand({ QueueName: "jobs" }));
  await expect(create({ credentials: { ...credentials, secretAccessKey: "wrong" } })).rejects.toThrow();
  const stranger = new QueueClient(
    emulator.connectionString.replaceAll("devstoreaccount1", "shop"),
    "orders",
  );
  await expect(stranger.sendMessage("a")).rejects.toThrow("The URL names no account that this server has.");
  await expect(create({ endpoint: originOf(emulator) })).rejects.toThrow();
  await expect(rows(page, "Requests")).toHaveText([
    /CreateQueue.*sent it to Azure's port.*--sqs-port/,
    /PutMessageordersaccount shop.*no account named "shop". It has devstoreaccount1/,
    /CreateQueuejobsaccount 000000000000.*secret access key is wrong/,
  ]);
});

test("a Beanstalkd command has no HTTP status", async ({ page, open }) => {
  const { emulator } = await open("/requests", { beanstalkd: true });
  net.connect(emulator.beanstalkd).end("use mail\r\ndelete 9\r\n").resume();
  await expect(rows(page, "Requests").locator(".outcome")).toHaveText([/^ ?NOT_FOUND/, /^ ?OK/]);
});

test("the transactions fit beside the log, even with a long operation", async ({ page, open }) => {
  const { emulator } = await open("/requests", { sqs: true });
  await sqsOf(emulator)
    .send(new ChangeMessageVisibilityBatchCommand({ QueueUrl: emulator.sqs.queue("none").url, Entries: [] }))
    .catch(() => {});
  await expect(page.getByRole("columnheader", { name: "Refused" })).toBeInViewport({ ratio: 1 });
});
