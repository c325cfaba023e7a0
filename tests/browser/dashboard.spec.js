const { QueueClient } = require("@azure/storage-queue");
const { test: base, expect } = require("@playwright/test");
const { startEmulator } = require("../..");

const ORDERS = "/queues/azure/devstoreaccount1/orders";

/** `open` starts an emulator and shows a screen of it. A script error or an outside request fails the test. */
const test = base.extend({
  async open({ page }, use) {
    const [emulators, problems] = [[], []];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on(
      "console",
      (message) => /Content Security|Trusted/.test(message.text()) && problems.push(message.text()),
    );
    page.on(
      "request",
      (request) => new URL(request.url()).hostname !== "127.0.0.1" && problems.push(request.url()),
    );
    await use(async (route, options = {}) => {
      const emulator = await startEmulator(options);
      emulators.push(emulator);
      if (route) await page.goto(`${new URL(emulator.url).origin}/#${route}`);
      return {
        emulator,
        queue: new QueueClient(emulator.connectionString, "orders", emulator.clientOptions),
      };
    });
    for (const emulator of emulators) await emulator.stop();
    expect(problems).toEqual([]);
  },
});

const withMessages = (messages) => ({ seed: { queues: { orders: { messages }, poison: {} } } });
const click = (scope, name) => scope.getByRole("button", { name, exact: true }).last().click();
const rows = (page, name) => page.getByRole("table", { name }).locator("tbody tr");
const texts = async (emulator, name = "orders") =>
  (await emulator.queue(name).messages()).map(({ text }) => text);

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

test("a message's lease is ended, and it is moved or deleted", async ({ page, open }) => {
  const { emulator, queue } = await open(ORDERS, withMessages(["first", "second"]));
  await emulator.clock.freeze();
  await queue.receiveMessages({ visibilityTimeout: 90 });
  await expect(rows(page, "Messages").first()).toContainText("leased 1m 30s");
  await page.getByRole("link", { name: "first" }).click();
  await click(page, "End lease");
  await expect(rows(page, "Messages").first()).toContainText("ready");
  await click(page, "Move");
  await page.getByRole("combobox").selectOption("poison");
  await click(page, "Move");
  await expect(rows(page, "Messages")).toHaveCount(1);

  await page.getByRole("link", { name: "second" }).click();
  await click(page, "Delete");
  await click(page, "Cancel");
  expect(await texts(emulator)).toEqual(["second"]);
  await click(page, "Delete");
  await click(page, "Delete the message");
  await expect(page.getByText("The queue is empty.")).toBeVisible();
  expect(await texts(emulator, "poison")).toEqual(["first"]);
});

test("moving all, clearing, deleting and resetting each ask first", async ({ page, open }) => {
  const { emulator } = await open(ORDERS, withMessages(["a", "b"]));
  await click(page, "Move all");
  await page.getByRole("combobox").selectOption("poison");
  await click(page, "Move");
  await expect.poll(() => texts(emulator, "poison")).toEqual(["a", "b"]);
  await emulator.queue("orders").send("c");
  await click(page, "Clear");
  await expect(page.getByRole("dialog")).toContainText("its 1 message");
  expect(await texts(emulator)).toEqual(["c"]);
  await click(page, "Delete the messages");
  await expect.poll(() => texts(emulator)).toEqual([]);
  await click(page, "Delete queue");
  await click(page, "Delete the queue");
  await expect(rows(page, "Queues")).toHaveText([/^poison/]);
  await click(page, "Reset");
  await click(page, "Reset everything");
  await expect(page.getByText("No queues yet")).toBeVisible();
});

test("markup in a message is shown as text, raw or decoded", async ({ page, open }) => {
  const markup = `<img src=x onerror="document.title='run'"><script>document.title='run'</script>`;
  const json = '{"id":12345678901234567890,"note":"<b>a, b</b>"}';
  await open(ORDERS, withMessages([markup, { text: json, base64: true }]));
  await expect(rows(page, "Messages").getByRole("link")).toHaveText([markup, `base64${json}`]);
  await page.getByRole("link", { name: "base64" }).click();
  await expect
    .poll(() => page.locator("dialog pre").textContent())
    .toBe('{\n  "id": 12345678901234567890,\n  "note": "<b>a, b</b>"\n}');
  await page.getByRole("dialog").getByRole("checkbox", { name: "Decode" }).click();
  await expect(page.locator("dialog pre")).toHaveText(btoa(json));
  expect([await page.locator("main img, main script, td b, pre b").count(), await page.title()]).toEqual([
    0,
    "Queuestone",
  ]);
  expect((await page.reload()).headers()["content-security-policy"]).toContain("default-src 'none'");
});

test("100,000 messages are paged and searched, links survive a reload, and looking changes nothing", async ({
  page,
  open,
}) => {
  const { emulator } = await open(
    ORDERS,
    withMessages(Array.from({ length: 100_000 }, (_, index) => `order ${index}.`)),
  );
  const before = await emulator.queue("orders").info();
  await expect(rows(page, "Messages")).toHaveCount(50);
  await page.getByRole("link", { name: "Next" }).click();
  await page.reload();
  await expect(rows(page, "Messages").first()).toContainText("order 50.");
  await page.getByLabel("Search text or id").fill("r 99999.");
  await page.getByRole("link", { name: "order 99999." }).click();
  await page.reload();
  await expect(page.locator("dialog pre")).toHaveText("order 99999.");
  await expect(rows(page, "Messages")).toHaveCount(1);
  expect([await emulator.queue("orders").info(), await emulator.requests()]).toEqual([before, []]);
});

test("a shifted clock and an active fault show on every screen", async ({ page, open }) => {
  const { emulator, queue } = await open("/faults", withMessages([{ text: "a", delay: "2h" }]));
  await page.getByRole("button", { name: "Clock" }).click();
  for (const name of ["Freeze", "+1h", "Next event", "Resume"]) await click(page, name);
  await expect.poll(async () => (await emulator.queue("orders").counts()).ready).toBe(1);
  await page.getByLabel("Another duration").fill("1d");
  await click(page, "Advance");
  await page.keyboard.press("Escape");

  await click(page, "New rule");
  await page.getByRole("combobox", { name: "Operation" }).selectOption("PutMessage");
  await page.getByRole("combobox", { name: "For" }).selectOption("calls");
  await page.getByLabel("How many").fill("2");
  await click(page, "Add");
  await expect(rows(page, "Fault rules")).toHaveCount(1);
  await expect(queue.sendMessage("b")).rejects.toMatchObject({ code: "ServerBusy" });
  await expect(rows(page, "Fault rules")).toHaveText([/ServerBusyPutMessageany2 calls4/]);
  for (const name of ["Requests", "Queues", "orders", "Faults"]) {
    await page.getByRole("link", { name, exact: true }).click();
    await expect(page.getByRole("status")).toHaveText(
      /The clock is 1d \dh ahead of real time.*1 active fault rule: ServerBusy/,
    );
  }
  await click(page, "Remove rule 1");
  await expect(page.getByRole("status")).not.toContainText("fault");
});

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

test("a server with a private key asks for its token, once", async ({ page, open }) => {
  const { emulator } = await open("/", { accounts: [{ name: "shop", key: "c2VjcmV0" }] });
  await page.getByLabel("Token").fill("wrong");
  await click(page, "Open");
  await expect(page.getByRole("alert")).toContainText("different token");
  await page.getByLabel("Token").fill(emulator.token);
  await click(page, "Open");
  await expect(page.getByText("No queues yet")).toBeVisible();
  await page.reload();
  await expect(page.locator("pre").first()).toContainText("AccountName=shop;AccountKey=<key>");
});

test("it reconnects after a restart", async ({ page, open }) => {
  const location = test.info().outputPath("data");
  const { emulator } = await open(ORDERS, { location, ...withMessages(["before"]) });
  await expect(rows(page, "Messages")).toHaveCount(1);
  await emulator.stop();
  await expect(page.getByRole("status")).toContainText("Reconnecting");
  const { queue } = await open(undefined, { location, port: Number(new URL(emulator.url).port) });
  await queue.sendMessage("after");
  await expect(rows(page, "Messages")).toHaveText([/before/, /after/]);
  await expect(page.getByRole("status")).toBeEmpty();
});

test("what is on screen stays true, and what is typed stays typed, while the server changes", async ({
  page,
  open,
}) => {
  const { emulator } = await open(ORDERS, withMessages(["old"]));
  await page.getByRole("link", { name: "Ready" }).click();
  await page.getByRole("searchbox").pressSequentially("nothing");
  await expect(page.getByText("No message fits.")).toBeVisible();
  await expect(page.getByRole("searchbox")).toHaveValue("nothing");
  await page.goBack();
  await expect(page.getByRole("searchbox")).toHaveValue("");

  await emulator.stop();
  const restarted = (
    await open(undefined, { port: Number(new URL(emulator.url).port), ...withMessages(["new"]) })
  ).emulator;
  await page.getByRole("link", { name: "new", exact: true }).click();
  await expect(page.locator("dialog pre")).toHaveText("new");
  await restarted.queue("orders").clear();
  await expect(page.getByRole("alert")).toContainText("has no message");
  await expect(page.locator("dialog pre")).toHaveText("new");
  await click(page, "Close");

  await click(page, "Send message");
  await page.getByLabel("Text", { exact: true }).fill("draft");
  await restarted.reset();
  await expect(page.getByText("This queue has been deleted.")).toBeVisible();
  await restarted.queue("orders").create();
  await click(page, "Send");
  await expect(rows(page, "Messages")).toHaveText([/draft/]);
});
