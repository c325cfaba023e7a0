const { spawn } = require("node:child_process");
const { once } = require("node:events");
const { click, expect, ORDERS, originOf, portOf, rows, test, withMessages } = require("./support");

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
  const { queue } = await open(undefined, { location, port: portOf(emulator) });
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
  const restarted = (await open(undefined, { port: portOf(emulator), ...withMessages(["new"]) })).emulator;
  await page.getByRole("link", { name: "new", exact: true }).click();
  await expect(page.locator("dialog pre")).toHaveText("new");
  await restarted.queue("orders").clear();
  await expect(page.getByRole("alert")).toContainText("is gone");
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

test("when the server comes back, old errors clear and a notice says that its rules are gone", async ({
  page,
  open,
}) => {
  const { emulator } = await open("/faults");
  await emulator.faults.add({ error: "ServerBusy" });
  await expect(rows(page, "Fault rules")).toHaveCount(1);
  await emulator.stop();
  await click(page, "Remove rule 1");
  await expect(page.getByRole("alert")).toContainText("cannot be reached");
  await open(undefined, { port: portOf(emulator) });
  await expect(page.getByRole("status")).toContainText("its 1 fault rule is gone");
  await expect(page.getByRole("alert")).toHaveCount(0);
  await click(page, "Dismiss");
  await expect(page.getByRole("status")).toBeEmpty();
});

/** With a server in a process of its own, which can be suspended. */
const testApart = test.extend({
  async server({ page }, use) {
    test.skip(process.platform === "win32", "Windows has no signal that suspends.");
    const script = `require(${JSON.stringify(require.resolve("../.."))})
      .startEmulator(${JSON.stringify(withMessages(["a"]))}).then(({ url }) => console.log(url));
      process.stdin.on("end", () => process.exit()).resume();`;
    const server = spawn(process.execPath, ["-e", script]);
    const url = String(await once(server.stdout, "data")).trim();
    await page.goto(`${originOf({ url })}/#${ORDERS}`);
    await expect(rows(page, "Messages")).toHaveCount(1);
    await use(server);
    server.kill("SIGKILL");
  },
});

testApart(
  "a suspended server gets a notice, and no steps to take when it wakes",
  async ({ page, server }) => {
    await page.getByRole("button", { name: "Clock" }).click();
    await expect(page.getByRole("button", { name: "+1h" })).toBeVisible();
    server.kill("SIGSTOP");
    for (let press = 0; press < 3; press++) await page.getByRole("button", { name: "+1h" }).press("Enter");
    await expect(page.getByRole("alert")).toContainText("did not answer, so nothing was done");
    await expect(page.getByRole("status")).toContainText("The server is not answering.");
    server.kill("SIGCONT");
    await expect(page.getByRole("status")).toBeEmpty();
    await expect(page.getByRole("alert")).toHaveCount(0);
    await expect(page.getByRole("dialog")).toContainText("Message time is real time");
  },
);

testApart(
  "a dialog that gets no answer can be closed, and the page tells how it ended",
  async ({ page, server }) => {
    await click(page, "Delete queue");
    server.kill("SIGSTOP");
    await click(page, "Delete the queue");
    await expect(page.getByRole("alert")).toContainText("may have happened");
    await click(page, "Close");
    await expect(page.getByRole("dialog")).toHaveCount(0);
    await expect(page.getByRole("status")).toContainText(/Delete orders: .*may have happened/);
    await page.getByRole("link", { name: "Faults" }).click();
    server.kill("SIGCONT");
    await expect(page.getByRole("status")).toContainText("Delete orders: done.");
    await expect(page.getByRole("heading", { level: 1 })).toHaveText("Fault rules");
  },
);

testApart("so can the clock's", async ({ page, server }) => {
  await page.getByRole("button", { name: "Clock" }).click();
  server.kill("SIGSTOP");
  await click(page, "Freeze");
  await page.keyboard.press("Escape");
  await expect(page.getByRole("status")).toContainText("may have happened");
});

testApart("a send whose server dies may have happened", async ({ page, server }) => {
  await click(page, "Send message");
  server.kill("SIGSTOP");
  await click(page, "Send");
  await expect(page.getByRole("alert")).toContainText("Waiting for the server");
  server.kill("SIGKILL");
  await expect(page.getByRole("alert")).toContainText(/cannot be reached.*may have happened/);
  await page.keyboard.press("Escape");
  await expect(page.getByRole("dialog")).toHaveCount(0);
});

test("a form still says that its action may have happened when the server is back", async ({
  page,
  open,
}) => {
  const { emulator } = await open(ORDERS, withMessages([]));
  await click(page, "Send message");
  await emulator.stop();
  await click(page, "Send");
  await expect(page.getByRole("alert")).toContainText("cannot be reached");
  await open(undefined, { port: portOf(emulator), ...withMessages(["new"]) });
  await expect(rows(page, "Messages")).toHaveCount(1);
  await expect(page.getByRole("alert")).toContainText(/is back.*may have happened/);
});
