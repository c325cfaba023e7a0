const { once } = require("node:events");
const http = require("node:http");
const { expect, rows, test, withMessages } = require("./support");

test("a message's timeline is found by text or id after it is gone", async ({ page, open }) => {
  const { queue } = await open("/trace", withMessages([]));
  await queue.sendMessage("order 44");
  const [{ messageId, popReceipt }] = (await queue.receiveMessages()).receivedMessageItems;
  await queue.deleteMessage(messageId, popReceipt);
  for (const search of ["ORDER 44 ", messageId]) {
    await page.getByRole("searchbox").fill("no such text");
    await expect(page.getByText("Nothing in the queues or the history")).toBeVisible();
    await page.getByRole("searchbox").fill(search);
    await expect(page.getByRole("article")).toContainText("Gone from orders");
    await expect(page.getByRole("listitem")).toHaveText([/sent/, /received.*leased for 30s/, /deleted/]);
  }
});

test("a finding shows on its queue, and leads to the message", async ({ page, open }) => {
  const { emulator, queue } = await open("/", withMessages(["slow job"]));
  const [{ messageId, popReceipt }] = (await queue.receiveMessages()).receivedMessageItems;
  await emulator.clock.advance("31s");
  await queue.deleteMessage(messageId, popReceipt);
  await expect(rows(page, "Queues")).toHaveText([/^ordersDeleted too late/, /^poison000/]);
  await page.getByRole("link", { name: "orders" }).click();
  const finding = page.getByRole("region", { name: "Finding" });
  await expect(finding).toContainText("renew the lease");
  await finding.getByRole("link").click();
  await expect(page.getByRole("listitem")).toHaveText([/sent/, /received/, /lapsed/, /deleted/]);
});

test("each push shows with its subscriber's answer, and the settings lead to the error queue", async ({
  page,
  open,
}) => {
  const statuses = [500, 200];
  const subscriber = http.createServer((_, response) => response.writeHead(statuses.shift()).end());
  await once(subscriber.listen(0, "127.0.0.1"), "listening");
  try {
    const subscribers = [{ name: "app", url: `http://127.0.0.1:${subscriber.address().port}/` }];
    const hooks = { settings: { push: { subscribers, error_queue: "failures" } }, messages: ["order 44"] };
    const { emulator } = await open("/trace?search=order", {
      ironmq: true,
      seed: { ironmq: { queues: { hooks, failures: {} } } },
    });
    await emulator.clock.run("5m");
    await expect(page.getByRole("listitem").filter({ hasText: "pushed" })).toHaveText([
      /to app: .*500/,
      /to app: .*200/,
    ]);
    await page.getByRole("link", { name: "hooks" }).click();
    await page.getByText("Settings", { exact: true }).click();
    await page.getByRole("link", { name: "failures" }).click();
    await expect(page.getByRole("heading", { level: 1 })).toContainText("failures");
  } finally {
    subscriber.close().closeAllConnections();
  }
});
