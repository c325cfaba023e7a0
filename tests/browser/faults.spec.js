const { click, expect, rows, test } = require("./support");

test('a rule for "503, twice" has statuses, explains attempts and calls, and shows its scope', async ({
  page,
  open,
}) => {
  await open("/faults", { sqs: true });
  await click(page, "New rule");
  await page.getByRole("combobox", { name: "Service" }).selectOption("sqs");
  await expect(page.getByRole("combobox", { name: "Error" }).locator(":checked")).toHaveText(
    "503 ServiceUnavailable",
  );
  await page.getByRole("combobox", { name: "For" }).selectOption("attempts");
  await expect(page.getByRole("dialog")).toContainText("An attempt is one request");
  await page.getByRole("combobox", { name: "For" }).selectOption("calls");
  await expect(page.getByRole("dialog")).toContainText("with all its retries");
  await page.getByLabel("How many").fill("2");
  await click(page, "Add");
  await expect(rows(page, "Fault rules")).toHaveText([/503 ServiceUnavailableSQSanyany2 calls/]);
});

test("a rule can name a text, spare requests, last a while, and fail part of a batch", async ({
  page,
  open,
}) => {
  const { emulator } = await open("/faults", { sqs: true });
  await click(page, "New rule");
  await page.getByRole("combobox", { name: "Effect" }).selectOption("partial");
  await page.getByLabel("Only messages with this text").fill("order 44");
  await page.getByLabel("Requests to spare first").fill("3");
  await page.getByLabel("Lasts").fill("long");
  await click(page, "Add");
  await expect(page.getByRole("alert")).toHaveText(/^Lasts, from its first hit: /);
  await page.getByLabel("Lasts").fill("2m");
  await click(page, "Add");
  await expect(page.getByRole("alert")).toHaveText("This service has no batches.");
  await page.getByRole("combobox", { name: "Service" }).selectOption("sqs");
  await click(page, "Add");
  await expect
    .poll(() => emulator.faults.list())
    .toMatchObject([{ partial: true, text: "order 44", after: 3, during: "2m" }]);
});

test("a double click on Remove removes one rule", async ({ page, open }) => {
  const { emulator } = await open("/faults");
  for (let rule = 0; rule < 3; rule++) await emulator.faults.add({ error: "ServerBusy" });
  await expect(rows(page, "Fault rules")).toHaveCount(3);
  await page.getByRole("button", { name: "Remove rule 1" }).click();
  // The second click comes when the next rule's button is under the pointer.
  await expect(rows(page, "Fault rules")).toHaveCount(2);
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await page.waitForTimeout(500);
  expect(await emulator.faults.list()).toHaveLength(2);
});

test("a rule lasts from its first hit, as its label says", async ({ page, open }) => {
  const { emulator, queue } = await open("/faults", { seed: { queues: ["orders"] } });
  await click(page, "New rule");
  await page.getByLabel("Lasts, from its first hit").fill("2m");
  await click(page, "Add");
  await expect(rows(page, "Fault rules")).toHaveCount(1);
  for (const wait of ["1h", "1m"]) {
    await emulator.clock.advance(wait);
    await expect(queue.sendMessage("a")).rejects.toMatchObject({ code: "ServerBusy" });
  }
  await emulator.clock.advance("1m");
  await queue.sendMessage("a");
  await expect(rows(page, "Fault rules")).toHaveText([/2m from its first hit, used up/]);
});
