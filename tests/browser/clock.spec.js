const { click, expect, ORDERS, rows, test, texts, withMessages } = require("./support");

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
  await expect(rows(page, "Fault rules")).toHaveText([/503 ServerBusyAzurePutMessageany2 calls4/]);
  for (const name of ["Requests", "Queues", "orders", "Faults"]) {
    await page.getByRole("link", { name, exact: true }).click();
    await expect(page.getByRole("status")).toHaveText(
      /The clock is 1d \dh ahead of real time.*1 active fault rule: ServerBusy/,
    );
  }
  await click(page, "Remove rule 1");
  await expect(page.getByRole("status")).not.toContainText("fault");
});

test("the next event is named, and a step that would expire messages asks first", async ({ page, open }) => {
  const { emulator } = await open(ORDERS, withMessages(["a", { text: "b", delay: "2h" }]));
  await emulator.clock.freeze();
  await page.getByRole("button", { name: "Clock" }).click();
  await expect(page.getByRole("dialog")).toContainText("a delay ends in orders");
  await page.getByRole("button", { name: "Next event" }).dblclick({ delay: 150 });
  await page.keyboard.press("Escape");
  await page.reload();
  await page.getByRole("button", { name: "Clock" }).click();
  await expect(page.getByRole("dialog")).toContainText("a message expires in orders");
  await click(page, "+7d");
  await expect(page.getByRole("dialog", { name: "Let 2 messages expire?" })).toContainText("2 in orders");
  await click(page, "Cancel");
  expect(await texts(emulator)).toEqual(["a", "b"]);
  await click(page, "+7d");
  await click(page, "Move the clock");
  await expect.poll(() => texts(emulator)).toEqual([]);
});

test("the clock runs, says what happened, and goes back to real time", async ({ page, open }) => {
  const { emulator, queue } = await open(ORDERS, withMessages(["a"]));
  await queue.receiveMessages();
  await page.getByRole("button", { name: "Clock" }).click();
  await page.getByLabel("Another duration").fill("1h");
  await click(page, "Run");
  await expect(page.getByRole("dialog")).toContainText("Ran 1h: 1 lapsed.");
  await click(page, "Back to real time");
  await expect(page.getByRole("dialog")).toContainText("Message time is real time");
  expect((await emulator.clock.get()).offsetMs).toBeLessThan(1000);
});

test("countdowns show what is really left after going back to real time", async ({ page, open }) => {
  const { emulator, queue } = await open(ORDERS, withMessages(["held", { text: "later", delay: "3h30m" }]));
  await queue.receiveMessages({ visibilityTimeout: 5.5 * 3600 });
  await page.getByRole("button", { name: "Clock" }).click();
  await click(page, "+1h");
  const left = (hours) => [
    new RegExp(`leased ${hours + 2}h \\d+m.*6d ${hours + 20}h`),
    new RegExp(`delayed ${hours}h \\d+m`),
  ];
  await expect(rows(page, "Messages")).toHaveText(left(2));
  await click(page, "Back to real time");
  await expect(page.getByRole("dialog")).toContainText("Message time is real time");
  await expect(rows(page, "Messages")).toHaveText(left(2));
  await click(page, "Close");

  // There and back between two of the server's reports, so that the page never sees the clock move.
  await page.getByRole("link", { name: "later" }).click();
  await expect(page.getByRole("dialog")).toContainText(/delayed 2h/);
  await emulator.clock.advance("1h");
  await emulator.clock.toRealTime();
  await expect(page.getByRole("dialog")).toContainText(/delayed 1h \d+m.*in 6d 21h/);
  await expect(rows(page, "Messages")).toHaveText(left(1));
});

test("the number that a step would expire follows the queues while it asks", async ({ page, open }) => {
  const { emulator } = await open(ORDERS, withMessages(["a"]));
  await emulator.clock.freeze();
  await page.getByRole("button", { name: "Clock" }).click();
  await click(page, "+7d");
  await expect(page.getByRole("dialog", { name: "Let 1 message expire?" })).toBeVisible();
  await emulator.queue("poison").send(["b", "c"]);
  await expect(page.getByRole("dialog", { name: "Let 3 messages expire?" })).toContainText("2 in poison");
});
