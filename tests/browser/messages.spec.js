const { ReceiveMessageCommand } = require("@aws-sdk/client-sqs");
const {
  click,
  expect,
  ORDERS,
  rows,
  sqsOf,
  sqsRoute,
  test,
  texts,
  withMessages,
  withSqs,
} = require("./support");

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
    "orders · Queuestone",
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
  await page.getByLabel("Search messages").fill("r 99999.");
  await page.getByRole("link", { name: "order 99999." }).click();
  await page.reload();
  await expect(page.locator("dialog pre")).toHaveText("order 99999.");
  await expect(rows(page, "Messages")).toHaveCount(1);
  expect([await emulator.queue("orders").info(), await emulator.requests()]).toEqual([before, []]);
});

test("a search is trimmed, finds groups and attributes, shows its match, and passes over ids", async ({
  page,
  open,
}) => {
  const messages = [
    { text: `${"x".repeat(900)} order 59991`, group: "north" },
    { text: "second", group: "tenant-blue" },
    { text: "third", group: "north", attributes: { customer: "Acme" } },
    ...Array(200).fill({ text: "filler", group: "north" }),
  ];
  const { emulator } = await open(sqsRoute("jobs.fifo"), withSqs({ "jobs.fifo": { messages } }));
  const { id } = (await emulator.queue("jobs.fifo").messages())[1];
  for (const [typed, row, marked] of [
    ["59991 ", /order 59991/, "59991"],
    ["BLUE", /^secondgrouptenant-blue/, "blue"],
    ["acme", /^thirdattributecustomer: Acme/, "Acme"],
    ["99", /order 59991/, "99"],
    [id.slice(0, 8), /^secondid/, id.slice(0, 8)],
  ]) {
    await page.getByRole("searchbox").fill(typed);
    await expect(rows(page, "Messages")).toHaveText([row]);
    await expect(page.locator("mark")).toHaveText(marked);
  }
});

test("a short word that happens to be base64 is shown as it is", async ({ page, open }) => {
  await open(ORDERS, withMessages(["SEND", "User", { text: "hi", base64: true }]));
  await expect(rows(page, "Messages").getByRole("link")).toHaveText(["SEND", "User", "base64hi"]);
});

test("a message behind a leased one of its group is shown as blocked", async ({ page, open }) => {
  const messages = ["a1", "a2", "b1"].map((text) => ({ text, group: text[0] }));
  const { emulator } = await open(sqsRoute("jobs.fifo"), withSqs({ "jobs.fifo": { messages } }));
  await sqsOf(emulator).send(new ReceiveMessageCommand({ QueueUrl: "jobs.fifo" }));
  await expect(rows(page, "Messages")).toHaveText([/^a1leased/, /^a2blocked/, /^b1ready/]);
  await page.getByRole("link", { name: "a2", exact: true }).click();
  await page.getByRole("definition").getByRole("link").click();
  await expect(page.locator("dialog pre")).toHaveText("a1");
  await click(page, "End lease");
  await expect(rows(page, "Messages")).toHaveText([/^a1ready/, /^a2ready/, /^b1ready/]);
});

test("an open message that is deleted elsewhere is shown as gone", async ({ page, open }) => {
  const { queue } = await open(ORDERS, withMessages(["first", "second"]));
  const [{ messageId, popReceipt }] = (await queue.receiveMessages()).receivedMessageItems;
  const dialog = page.getByRole("dialog");
  for (const [name, remove] of [
    ["first", () => queue.deleteMessage(messageId, popReceipt)],
    ["second", () => queue.delete()],
  ]) {
    await page.getByRole("link", { name }).click();
    await expect(dialog.getByRole("button", { name: "Move" })).toBeVisible();
    await remove();
    await expect(dialog.locator("dl")).toContainText("Stategone");
    await expect(dialog.locator("dl")).not.toContainText("Expires");
    await expect(dialog.getByRole("button")).toHaveText(["Copy", "Close"]);
    await click(page, "Close");
  }
});

test("the delete dialog names its message, and the focus survives the delete", async ({ page, open }) => {
  await open(ORDERS, withMessages(["first", "second"]));
  await page.getByRole("link", { name: "first" }).press("Enter");
  await page.getByRole("button", { name: "Delete", exact: true }).press("Enter");
  await expect(page.getByRole("dialog", { name: "Delete this message?" })).toContainText("first");
  await page.getByRole("button", { name: "Delete the message" }).press("Enter");
  await expect(rows(page, "Messages")).toHaveCount(1);
  await expect(page.getByRole("group", { name: "Messages" })).toBeFocused();
});

test("opening a message adds no dead step to Back", async ({ page, open }) => {
  await open("/", withMessages(["first"]));
  await page.getByRole("link", { name: "orders" }).click();
  await page.getByRole("link", { name: "first" }).click();
  await click(page, "Close");
  await expect(page).not.toHaveURL(/message=/);
  await page.goBack();
  await expect(rows(page, "Queues")).toHaveCount(2);
});

test("jobs show their priorities and bytes, and buried ones are kicked and cleared", async ({
  page,
  open,
}) => {
  const messages = [
    { text: "/wBB", binary: true, priority: 7 },
    ...["one", "two", "three"].map((text) => ({ text, buried: true })),
  ];
  const { emulator } = await open("/", {
    beanstalkd: true,
    seed: { beanstalkd: { queues: { "mail/out": { messages } } } },
  });
  await expect(rows(page, "Queues").filter({ hasText: "mail/out" })).toContainText("1003Beanstalkd");
  await page.getByRole("link", { name: "mail/out" }).click();
  await expect(rows(page, "Messages").first()).toContainText("binaryff 00 41ready 7");
  await page.getByRole("link", { name: "binary" }).click();
  await expect(page.locator("dialog pre")).toHaveText("ff 00 41 ..A");
  await click(page, "Close");
  await page.getByRole("link", { name: "Buried" }).click();
  await page.getByRole("link", { name: "two" }).click();
  await click(page, "Kick");
  await expect(page.getByRole("list", { name: "Timeline" })).toContainText("kicked");
  await click(page, "Close");
  await expect(rows(page, "Messages")).toHaveText([/^oneburied 1024/, /^threeburied/]);
  await click(page, "Kick all");
  await click(page, "Kick");
  await expect.poll(() => emulator.queue("mail/out").counts()).toMatchObject({ ready: 4, buried: 0 });
  await click(page, "Clear");
  await click(page, "Delete the messages");
  await expect(page.getByText("The queue is empty.")).toBeVisible();
});
