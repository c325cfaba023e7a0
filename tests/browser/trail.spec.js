// That the trail of a missing message is true, and finds what the page shows.
const { once } = require("node:events");
const http = require("node:http");
const net = require("node:net");
const { DeleteMessageCommand, ReceiveMessageCommand } = require("@aws-sdk/client-sqs");
const { click, expect, ORDERS, rows, sqsOf, sqsRoute, test, withMessages, withSqs } = require("./support");

const search = (page, text) => page.getByRole("searchbox").fill(text);
const findings = (page) => page.getByRole("region", { name: "Finding" });

async function finish(queue, meanwhile) {
  const [{ messageId, popReceipt }] = (await queue.receiveMessages()).receivedMessageItems;
  await meanwhile?.();
  await queue.deleteMessage(messageId, popReceipt);
}

test("a trace that finds nothing says where history begins", async ({ page, open }, testInfo) => {
  const location = testInfo.outputPath("data");
  const before = await open("", { location, ...withMessages(["order 44"]) });
  await finish(before.queue);
  await before.emulator.stop();
  const { emulator } = await open("/trace?search=order+44", { location });
  await expect(page.getByRole("main")).toContainText("History began when the server was restarted");
  await emulator.reset();
  await expect(page.getByRole("main")).toContainText("History began at the last reset");
  await emulator.seed(withMessages(Array(600).fill("-".repeat(16_000))).seed);
  await expect(page.getByRole("main")).toContainText("has forgotten events");
});

test("a gone message is read in full, or as far as history keeps it", async ({ page, open }) => {
  const messages = [
    { json: { note: "a".repeat(900), last: "the end" } },
    { text: `long ${"b".repeat(20_000)} tail`, base64: true },
  ];
  const { emulator } = await open("/trace?search=the+end", withMessages(messages));
  await emulator.queue("orders").clear();
  await expect(page.getByRole("article")).toContainText("Gone from");
  await page.getByText("Full text").click();
  await expect(page.locator("article pre")).toContainText('"last": "the end"');
  await search(page, "tail");
  await expect(page.getByRole("main")).toContainText("the rest of 1 longer message could not be searched");
  await search(page, "long b");
  await page.getByText("Full text").click();
  await expect(page.locator("article pre")).toHaveText(/^long b{12283}$/);
  await expect(page.getByRole("article")).toContainText(
    "first 16,384 characters of a text. The rest is gone.",
  );
});

test("of more than a thousand matches, the newest is on top", async ({ page, open }) => {
  await open(
    "/trace?search=order",
    withMessages(Array.from({ length: 1200 }, (_, index) => `order ${index}`)),
  );
  await expect(page.getByRole("article").first()).toContainText("order 1199");
  await expect(page.getByRole("main")).toContainText("More messages fit than the newest 25.");
});

test("a push that uses up its tries is given up, and is no finding", async ({ page, open }) => {
  const subscriber = http.createServer((_, response) => response.writeHead(500).end());
  await once(subscriber.listen(0, "127.0.0.1"), "listening");
  try {
    const subscribers = [{ name: "app", url: `http://127.0.0.1:${subscriber.address().port}/` }];
    const hooks = {
      settings: { push: { subscribers, retries: 14, error_queue: "failures" } },
      messages: ["order 44"],
    };
    const { emulator } = await open("", { ironmq: true, seed: { ironmq: { queues: { hooks } } } });
    await emulator.clock.run("12m");
    const loaded = page.waitForResponse(/findings/);
    await page.goto(new URL(emulator.url).origin);
    expect(await (await loaded).json()).toEqual([]);
    await emulator.clock.run("5m");
    await page.getByRole("link", { name: "Trace" }).click();
    await search(page, "order 44");
    await expect(page.getByRole("listitem").last()).toContainText("given upIts push had used up its tries.");
    await expect(page.getByRole("article")).toContainText([
      /The service sent it while pushing/,
      /Gone from hooks/,
    ]);
    await expect(page.locator(".key.deleted")).toHaveCount(0);
  } finally {
    subscriber.close().closeAllConnections();
  }
});

test("a deleted queue's finding does not stand on a new one of its name", async ({ page, open }) => {
  const { emulator, queue } = await open("/", withMessages(["slow job"]));
  await finish(queue, () => emulator.clock.advance("31s"));
  await expect(rows(page, "Queues").first()).toContainText("Deleted too late");
  await queue.delete();
  await queue.create();
  await expect(findings(page)).toContainText(/1 message in orders .* since been deleted/);
  await expect(rows(page, "Queues").first()).toContainText("orders000");
  await findings(page).getByRole("link").click();
  await expect(page.getByRole("article")).toContainText("Gone from orders, since deleted");
  await page.goBack();
  const loaded = page.waitForResponse(/findings/);
  await page.getByRole("link", { name: "orders" }).click();
  await loaded;
  await expect(page.getByText("The queue is empty.")).toBeVisible();
  await expect(findings(page)).toHaveCount(0);
});

test("the finding of a tube that empties and goes stays in sight", async ({ page, open }) => {
  const { emulator } = await open("/queues/beanstalkd/default/mail", { beanstalkd: true });
  const worker = net.connect(emulator.beanstalkd.port, "127.0.0.1").resume();
  worker.write("use mail\r\nwatch mail\r\nput 0 0 60 1\r\na\r\nreserve\r\n");
  await expect(rows(page, "Messages")).toHaveText([/leased/]);
  await emulator.clock.advance("61s");
  worker.end("delete 1\r\nquit\r\n");
  await expect(page.getByText("This queue has been deleted")).toBeVisible();
  await expect(findings(page)).toContainText("Deleted too late: 1 message in mail");
  await page.getByRole("link", { name: "See all queues" }).click();
  await expect(rows(page, "Queues")).toHaveCount(1);
  await expect(findings(page)).toContainText("Deleted too late: 1 message in mail");
});

test("a run across the end of a delay says that the message became ready", async ({ page, open }) => {
  await open(ORDERS, withMessages([{ text: "a", delay: "5m" }]));
  await page.getByRole("button", { name: "Clock" }).click();
  await page.getByLabel("Another duration").fill("1h");
  await click(page, "Run");
  await expect(page.getByRole("dialog")).toContainText("Ran 1h: 1 became ready.");
});

test("search and trace find what the page shows", async ({ page, open }) => {
  const messages = [
    '{"name":"caf\\u00e9","said":"a \\"big\\" one"}',
    btoa(`${"x".repeat(400)} wrapped`).replace(/.{1,76}/g, "$&\n"),
    JSON.stringify({ Type: "Notification", Message: btoa('{"sku":"A-1"}') }),
    { text: "plain", attributes: { customer: "Acme" } },
  ];
  const { emulator } = await open(sqsRoute("jobs"), withSqs({ jobs: { messages } }));
  await expect(rows(page, "Messages").nth(1)).toContainText("base64xxxx");
  await rows(page, "Messages").nth(2).getByRole("link").click();
  await expect(page.getByRole("dialog")).toContainText(
    'Inside the SNS envelope, decoded from base64, indentedCopy{ "sku": "A-1" }',
  );
  await click(page, "Close");
  const searches = [
    ["café", "café", "caf"],
    ["wrapped", "wrapped", "base64xxx"],
    ['"said": "a "big"', '"said":"a "big"', "caf"],
    ['"sku": "A-1"', '"sku":"A-1"', "Notification"],
    ["acme", "Acme", "plain"],
  ];
  for (const [typed, marked] of searches) {
    await search(page, typed);
    await expect(page.locator("mark")).toHaveText([marked]);
  }
  await emulator.queue("jobs").clear();
  await page.getByRole("link", { name: "Trace" }).click();
  await expect(page.getByRole("heading", { name: "Trace" })).toBeVisible();
  for (const [typed, , shown] of searches) {
    await search(page, typed);
    await expect(page.getByRole("article")).toContainText(shown);
  }
  await page.getByText("Full text").click();
  await expect(page.getByRole("article")).toContainText("customer (String)Acme");
});

test("Refused only has a refusal from before the last thousand requests", async ({ page, open }) => {
  const { emulator, queue } = await open("", withMessages([]));
  await expect(queue.deleteMessage("unknown", "AAAA")).rejects.toThrow();
  for (let round = 0; round < 100; round++)
    await Promise.all(Array.from({ length: 10 }, () => queue.getProperties()));
  await emulator.faults.add({ error: "ServerBusy", attempts: 1 });
  await queue.peekMessages();
  await page.goto(`${new URL(emulator.url).origin}/#/requests`);
  await page.getByLabel("Refused only").click();
  await expect(rows(page, "Requests")).toHaveText([/200 OK 0 messages2 attempts/, /404 MessageNotFound/]);
  await expect(page.getByText("A transaction is a request that the real service would bill")).toBeVisible();
});

test("an SQS delete with a stale receipt is a finding, and the log says that it did nothing", async ({
  page,
  open,
}) => {
  const { emulator } = await open(sqsRoute("jobs"), withSqs({ jobs: { messages: ["a"] } }));
  const sqs = sqsOf(emulator);
  const receive = () => sqs.send(new ReceiveMessageCommand({ QueueUrl: "jobs", VisibilityTimeout: 0 }));
  const [{ ReceiptHandle }] = (await receive()).Messages;
  await receive();
  await sqs.send(new DeleteMessageCommand({ QueueUrl: "jobs", ReceiptHandle }));
  await expect(findings(page)).toContainText("Stale receipt: 1 message.");
  await page.getByRole("link", { name: "Requests" }).click();
  await expect(rows(page, "Requests").first()).toContainText("200 OK It did nothing. The receipt is stale");
});
