const { ReceiveMessageCommand } = require("@aws-sdk/client-sqs");
const {
  click,
  expect,
  holdBack,
  ORDERS,
  rows,
  sqsOf,
  sqsRoute,
  test,
  texts,
  withMessages,
  withSqs,
} = require("./support");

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

for (const [opener, submit, url] of [
  ["Move all", "Move", /\/move$/],
  ["Clear", "Delete the messages", /\/messages\?protocol=\w+&account=\w+$/],
]) {
  test(`"${opener}" offers no Cancel once it runs, since it cannot be undone`, async ({ page, open }) => {
    await open(ORDERS, withMessages(["a"]));
    const release = await holdBack(page, url);
    await click(page, opener);
    if (submit === "Move") await page.getByRole("combobox").selectOption("poison");
    await click(page, submit);
    expect(await page.getByRole("button", { name: "Cancel", disabled: false }).count()).toBe(0);
    await expect(page.getByRole("dialog")).toContainText("Waiting for the server");
    await expect(page.getByRole("button", { name: "Close" })).toBeEnabled();
    release();
    await expect(page.getByRole("dialog")).toHaveCount(0);
    await expect(page.getByText("The queue is empty.")).toBeVisible();
  });
}

test("moving all warns of leased and delayed messages, and can leave them", async ({ page, open }) => {
  const { emulator, queue } = await open(
    ORDERS,
    withMessages(["held", "ready", { text: "later", delay: "1h" }]),
  );
  await queue.receiveMessages();
  await click(page, "Move all");
  await expect(page.getByRole("dialog")).toContainText(/1 leased and 1 delayed will arrive ready.*run twice/);
  await page.getByRole("combobox").selectOption("poison");
  await expect(page.getByRole("dialog", { name: "Move 3 messages" })).toBeVisible();
  await page.getByLabel("Only those that are ready").check();
  await expect(page.getByRole("dialog", { name: "Move 1 message" })).not.toContainText("will arrive");
  await click(page, "Cancel");
  await click(page, "Move all");
  await expect(page.getByRole("dialog", { name: "Move 3 messages" })).toBeVisible();
  await page.getByRole("combobox").selectOption("poison");
  await page.getByLabel("Only those that are ready").check();
  await click(page, "Move");
  await expect(page.getByRole("status")).toContainText("Moved 1 message to poison.");
  expect(await texts(emulator)).toEqual(["held", "later"]);
});

test("with a search in force, a confirmation says that it is about the whole queue", async ({
  page,
  open,
}) => {
  await open(`${ORDERS}?search=apple`, withMessages(["apple", "pear", "plum"]));
  await expect(rows(page, "Messages")).toHaveCount(1);
  for (const opener of ["Move all", "Clear"]) {
    await click(page, opener);
    await expect(page.getByRole("dialog")).toContainText(
      /3 messages.*not only the messages that the list shows/,
    );
    await click(page, "Cancel");
  }
});

test("sending back counts no message that stays", async ({ page, open }) => {
  const jobs = { attributes: { RedrivePolicy: { deadLetterTargetArn: "dead", maxReceiveCount: 1 } } };
  const messages = [
    { text: "stray", delay: "5m" },
    { text: "job", deadLetteredFrom: "jobs" },
  ];
  await open(sqsRoute("dead"), withSqs({ dead: { messages }, jobs }));
  await click(page, "Send all back");
  await expect(page.getByRole("dialog")).not.toContainText("1 delayed");
  await click(page, "Send back");
  await expect(page.getByRole("status")).toContainText("Sent 1 message back.");
});

test("a queue and its dead-letter queue are linked, and dead letters are explained and sent back", async ({
  page,
  open,
}) => {
  const source = (messages) => ({
    attributes: { VisibilityTimeout: 5, RedrivePolicy: { deadLetterTargetArn: "dead", maxReceiveCount: 1 } },
    messages,
  });
  const queues = {
    dead: { messages: ["stray"] },
    jobs: source(["job 1", "job 2"]),
    mail: source(["letter"]),
  };
  const { emulator } = await open(sqsRoute("jobs"), withSqs(queues));
  for (const QueueUrl of ["jobs", "mail", "jobs", "mail"]) {
    await sqsOf(emulator).send(new ReceiveMessageCommand({ QueueUrl, MaxNumberOfMessages: 10 }));
    await emulator.clock.advance("6s");
  }
  await page.getByText("Settings", { exact: true }).click();
  await expect(page.locator("details dl")).toContainText("VisibilityTimeout5");
  await page.getByRole("link", { name: "dead", exact: true }).click();
  await expect(page.getByText("It takes the dead letters of")).toContainText("jobs after 1 receive");
  await page.getByRole("link", { name: "job 1" }).click();
  await expect(page.getByRole("list", { name: "Timeline" })).toContainText(
    /dead-lettered.*received 1 time and never deleted/,
  );
  await click(page, "Send back to its source");
  await click(page, "Send back");
  await expect.poll(() => texts(emulator, "jobs")).toEqual(["job 1"]);
  await click(page, "Send all back");
  await click(page, "Send back");
  await expect(rows(page, "Messages")).toHaveText([/^stray/]);
  expect([await texts(emulator, "jobs"), await texts(emulator, "mail")]).toEqual([
    ["job 1", "job 2"],
    ["letter"],
  ]);
});
