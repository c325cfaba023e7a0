const { GetQueueUrlCommand } = require("@aws-sdk/client-sqs");
const { QueueClient } = require("@azure/storage-queue");
const {
  click,
  expect,
  ORDERS,
  originOf,
  rows,
  sqsOf,
  sqsRoute,
  test,
  texts,
  withMessages,
} = require("./support");

test("the empty state gives a connection string, and queues of both protocols then appear live", async ({
  page,
  context,
  open,
}) => {
  const { emulator, queue } = await open("/", { sqs: true });
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await click(page, "Copy Connection string");
  expect(await page.evaluate("navigator.clipboard.readText()")).toBe(emulator.connectionString);
  await queue.create();
  await emulator.sqs.queue("jobs").create();
  for (const text of ["a", "b", "c"]) await queue.sendMessage(text);
  await queue.receiveMessages();
  await expect(rows(page, "Queues")).toHaveText([/^orders201Azure/, /^jobs000SQS/]);
  await expect(page.getByRole("figure").first()).toContainText("ready 2");
  await queue.delete();
  await expect(rows(page, "Queues")).toHaveCount(1);
});

test("a queue is created and sent to by keyboard, and a refusal is shown", async ({ page, open }) => {
  const { emulator } = await open("/");
  await page.getByRole("button", { name: "New queue" }).press("Enter");
  await page.getByLabel("Name").fill("Orders");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("lower-case");
  await page.getByLabel("Name").fill("orders");
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "orders" }).press("Enter");
  await page.getByRole("button", { name: "Send message" }).press("Enter");
  await expect(page.getByLabel("Text", { exact: true })).toBeFocused();
  await page.keyboard.type("one\ntwo");
  for (const key of ["Tab", "Tab", "2", "Enter"]) await page.keyboard.press(key);
  await expect(rows(page, "Messages")).toHaveCount(2);
  await expect(page.getByRole("button", { name: "Send message" })).toBeFocused();
  expect(await texts(emulator)).toEqual(["one\ntwo", "one\ntwo"]);
});

test("the filter puts the exact name first, and every queue is on some page", async ({ page, open }) => {
  const tenants = Array.from({ length: 490 }, (_, index) => `tenant-${index}-orders`);
  await open("/", { sqs: true, seed: { queues: tenants, sqs: { queues: ["orders"] } } });
  await page.getByLabel("Filter by name").fill("orders");
  await expect(rows(page, "Queues").first()).toContainText(/^orders/);
  await page.getByRole("link", { name: "Next" }).click();
  await expect(rows(page, "Queues").first()).toContainText("tenant-99-orders");
  await page.getByRole("link", { name: "Last" }).click();
  await expect(rows(page, "Queues").last()).toContainText("tenant-489-orders");
});

test("a hidden tab leaves a gap in the rate, and no spike", async ({ page, open }) => {
  const { emulator } = await open(ORDERS, withMessages([]));
  const setHidden = (isHidden) =>
    page.evaluate(`Object.defineProperty(document, "hidden", { value: ${isHidden}, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"))`);
  const rate = page.getByRole("figure").last();
  await expect(rate).toContainText("sent 0");
  await setHidden(true);
  await page.waitForTimeout(1200);
  await emulator.queue("orders").send(Array(300).fill("a"));
  await page.waitForTimeout(1200);
  await setHidden(false);
  await expect(page.getByRole("figure").first()).toContainText("ready 300");
  await page.waitForTimeout(2500);
  await expect(rate.locator(".axis").first()).toHaveText("1");
  await expect(rate.locator("polyline.sent")).toHaveCount(2);
});

test("a queue that is deleted elsewhere is shown as gone, with its buttons off", async ({ page, open }) => {
  const { queue } = await open(ORDERS, withMessages(["a"]));
  await expect(rows(page, "Messages")).toHaveCount(1);
  await queue.delete();
  await expect(page.getByText("This queue has been deleted.")).toBeVisible();
  for (const name of ["Send message", "Move all", "Clear", "Delete queue"])
    await expect(page.getByRole("button", { name })).toBeDisabled();
  await expect(page.getByRole("link", { name: "Ready" })).toHaveCount(0);
});

test("at a phone's width, names stay whole on every screen", async ({ page, open }) => {
  const name = "customernotifications";
  await page.setViewportSize({ width: 360, height: 740 });
  const { emulator } = await open("/", { seed: { queues: [name] } });
  await emulator.faults.add({
    error: "OperationTimedOut",
    operation: "GetQueueMetadata",
    queue: name,
    calls: 2,
  });
  await new QueueClient(emulator.connectionString, name).sendMessage("a");
  const linesOf = (element) => {
    const range = element.ownerDocument.createRange();
    range.selectNodeContents(element);
    return new Set([...range.getClientRects()].map(({ top }) => Math.round(top))).size;
  };
  for (const screen of ["Queues", "Requests", "Faults"]) {
    await page.getByRole("link", { name: screen, exact: true }).click();
    await expect(page.getByRole("heading", { level: 1 })).toContainText(screen.slice(0, 5));
    expect(await page.getByRole("table").getByText(name).evaluate(linesOf)).toBe(1);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);
  }
});

test("each screen gives its tab a title", async ({ page, open }) => {
  await open("/", withMessages([]));
  for (const name of ["Trace", "Faults", "Requests", "Queues", "orders"]) {
    await page.getByRole("link", { name, exact: true }).click();
    await expect(page).toHaveTitle(`${name} · Queuestone`);
  }
});

test("errors use the form's labels", async ({ page, open }) => {
  await open(ORDERS, withMessages([]));
  await click(page, "Send message");
  await page.getByLabel("Delay").fill("soon");
  await click(page, "Send");
  await expect(page.getByRole("alert")).toHaveText(/^Delay: /);
  await click(page, "Cancel");
  await page.getByRole("link", { name: "Queues", exact: true }).click();
  await click(page, "New queue");
  await page.getByLabel("Name", { exact: true }).fill("A");
  await click(page, "Create");
  await expect(page.getByRole("alert")).toHaveText(/^Name: /);
});

test("the switch shows a sandbox, acts on it alone, and says when it is gone", async ({ page, open }) => {
  const { emulator } = await open("/", withMessages(["the server's"]));
  const sandbox = await emulator.sandbox();
  await sandbox.seed({ queues: { orders: { messages: ["the sandbox's"] } } });
  await page.getByLabel("Sandbox").selectOption({ index: 1 });
  await expect(rows(page, "Queues")).toHaveText([/^orders100Azure · sandbox/]);
  await page.getByRole("link", { name: "orders" }).click();
  await page.reload();
  await expect(rows(page, "Messages")).toHaveText([/the sandbox's/]);
  await click(page, "Clear");
  await click(page, "Delete the messages");
  await expect.poll(() => texts(sandbox)).toEqual([]);
  expect(await texts(emulator)).toEqual(["the server's"]);
  await sandbox.stop();
  await page.getByRole("link", { name: "See the server's own queues" }).click();
  await expect(rows(page, "Queues")).toHaveText([/^orders100Azure · devstoreaccount1/, /^poison/]);
});

test("a sandbox goes by its name, which stays text", async ({ page, open }) => {
  const { emulator } = await open("/");
  const name = `<b>checkout</b> ${"pays twice ".repeat(20).trim()}`;
  await page.setViewportSize({ width: 380, height: 740 });
  await emulator.sandbox({ name });
  await expect(page.getByLabel("Sandbox").getByRole("option").last()).toContainText(name);
  await page.getByLabel("Sandbox").selectOption({ index: 1 });
  await expect(page).toHaveTitle(`Queues · ${name} · Queuestone`);
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(380);
});

test("a new queue is announced and brought into sight", async ({ page, open }) => {
  const queues = Array.from({ length: 250 }, (_, index) => `tenant-${index}`);
  await open("/?filter=tenant", { seed: { queues } });
  await click(page, "New queue");
  await page.getByLabel("Name", { exact: true }).fill("zebras");
  await click(page, "Create");
  await expect(page.getByRole("status")).toContainText("Created zebras");
  await expect(page.getByRole("link", { name: "zebras" })).toBeInViewport();
});

test("another page or screen begins at its top", async ({ page, open }) => {
  const messages = Array.from({ length: 120 }, (_, index) => `message ${index}`);
  const tenants = Array.from({ length: 250 }, (_, index) => [
    `a-${index}`,
    index === 199 ? { messages } : {},
  ]);
  await open("/", { seed: { queues: Object.fromEntries(tenants) } });
  await page.getByRole("link", { name: "Next" }).click();
  await expect(page.getByRole("link", { name: "a-100" })).toBeInViewport();
  await page.getByRole("link", { name: "a-199" }).click();
  await expect(rows(page, "Messages")).toHaveCount(50);
  await expect(page.getByRole("heading", { level: 1 })).toBeInViewport();
  await page.getByRole("link", { name: "Next" }).click();
  await expect(page.getByRole("link", { name: "message 50" })).toBeInViewport();
});

test("a queue can be opened and changed, whatever its name", async ({ page, open }) => {
  const names = { beanstalkd: [".", "..", "a/b", "a+b"], ironmq: ["100%", "%2E", "a b?#"] };
  const seed = { beanstalkd: { queues: names.beanstalkd }, ironmq: { queues: names.ironmq } };
  const { emulator } = await open("/", { beanstalkd: true, ironmq: true, seed });
  for (const name of Object.values(names).flat()) {
    await page.getByRole("link", { name, exact: true }).click();
    await click(page, "Send message");
    await page.getByLabel("Text", { exact: true }).fill("hello");
    await click(page, "Send");
    await expect(rows(page, "Messages")).toHaveText([/^hello/]);
    expect(await texts(emulator, name)).toEqual(["hello"]);
    await page.goBack();
  }
});

for (const width of [380, 1280]) {
  test(`the longest names leave every screen and dialog within ${width} pixels`, async ({ page, open }) => {
    const [tube, jobs, dead] = ["t".repeat(200), "w".repeat(80), "d".repeat(80)];
    const RedrivePolicy = { deadLetterTargetArn: dead, maxReceiveCount: 1 };
    const messages = [{ text: "a", group: "g".repeat(128), deadLetteredFrom: jobs, delay: "5m" }];
    const seed = {
      beanstalkd: { queues: { [tube]: { messages: ["a"] } } },
      sqs: { queues: { [dead]: { messages }, [jobs]: { attributes: { RedrivePolicy } } } },
    };
    await page.setViewportSize({ width, height: 740 });
    const { emulator } = await open("/", { sqs: true, beanstalkd: true, seed });
    await sqsOf(emulator).send(new GetQueueUrlCommand({ QueueName: jobs }));
    await emulator.faults.add({ reset: true, queue: tube, text: "x".repeat(200) });
    /** A table may scroll sideways on a phone, but not by screenfuls. */
    const overflowing = (root) =>
      [root, ...root.querySelectorAll("dialog, .scroll")]
        .filter((box) => {
          const isTableOnPhone = box.matches(".scroll") && root.clientWidth < 600;
          return box.scrollWidth > box.clientWidth * (isTableOnPhone ? 2.5 : 1);
        })
        .map((box) => box.getAttribute("aria-label") ?? "the page");
    const check = async (shown) => {
      await expect(shown.first()).toBeVisible();
      expect(await page.locator("html").evaluate(overflowing)).toEqual([]);
    };
    await check(rows(page, "Queues"));
    await expect(rows(page, "Queues").first().getByText("Beanstalkd")).toBeVisible();
    expect(await page.locator(".scroll").evaluate((box) => box.scrollWidth - box.clientWidth)).toBe(0);
    for (const [route, table] of [
      ["/faults", "Fault rules"],
      ["/requests", "Requests"],
      [`/queues/beanstalkd/default/${tube}`, "Messages"],
      [sqsRoute(dead), "Messages"],
    ]) {
      await page.goto(`${originOf(emulator)}/#${route}`);
      await check(rows(page, table));
    }
    for (const opener of ["Send message", "Send all back", "Move all", "Clear", "Delete queue", /^Clock/]) {
      await click(page, opener);
      await check(page.getByRole("dialog").getByText(opener.source ? "a delay ends" : /./));
      await page.keyboard.press("Escape");
    }
    await page.getByRole("link", { name: "a", exact: true }).click();
    await check(page.getByRole("list", { name: "Timeline" }));
    await page.goto(`${originOf(emulator)}/#/trace?search=a`);
    await check(page.getByRole("article"));
  });
}

test("a setting that names no queue is left out", async ({ page, open }) => {
  const { emulator } = await open("/", { ironmq: true });
  const subscribers = [{ name: "copy", url: "ironmq:///copies" }];
  await emulator.ironmq.queue("hooks").create({ settings: { type: "multicast", push: { subscribers } } });
  await page.getByRole("link", { name: "hooks" }).click();
  await expect(page.locator("details dl")).toContainText("subscribers");
  await expect(page.locator("details dl")).not.toContainText("error_queue");
});

test("transactions are explained", async ({ page, open }) => {
  const { queue } = await open("/requests");
  await queue.create();
  await expect(page.getByRole("complementary")).toContainText(
    /1 transaction.*the real service would bill.*has no bill.*found nothing/,
  );
});
