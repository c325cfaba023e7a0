const { spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const path = require("node:path");
const { expect, rows, test } = require("./support");

const BIN = path.join(__dirname, "../../bin/queuestone.js");
const WORKER = path.join(__dirname, "../cli/programs/worker.js");
const REPLAY = "azure:DeleteMessage:jobs:1:crash,azure:DeleteMessage:jobs:2:lost-reply";

test("a kept run has a lane for each worker, with its faults marked", async ({ page }, testInfo) => {
  const seed = testInfo.outputPath("seed.json");
  fs.writeFileSync(seed, JSON.stringify({ queues: { jobs: { messages: ["<b>job-1", '{"job":2}'] } } }));
  const flags = [
    "--seed",
    seed,
    "--worker",
    `node "${WORKER}"`,
    "--workers",
    "2",
    "--replay",
    REPLAY,
    "--keep",
  ];
  const command = spawn(process.execPath, [BIN, "explore", ...flags, "--", "node", "-e", "process.exit(1)"]);
  try {
    let output = "";
    while (!output.includes("Ctrl-C")) output += await once(command.stdout, "data");
    await page.goto(/open at (\S+)/.exec(output)[1]);
    await expect(page.getByRole("columnheader")).toHaveText([
      "Time",
      "test and queue",
      "worker 1",
      "worker 2",
    ]);
    const crash = rows(page, "Timeline").filter({ hasText: "fault: crash" }).getByRole("cell");
    await expect(crash).toHaveText(["", "", /^crashed before DeleteMessage of "<b>job-1"/, ""]);
    await expect(page.getByText(/^fault: /)).toHaveText(["fault: crash", "fault: lost-reply"]);
    await expect(rows(page, "Timeline").nth(1)).toContainText('put {"job":2} in jobs');

    await page.setViewportSize({ width: 360, height: 700 });
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);

    await page.getByRole("link", { name: "Requests" }).click();
    await expect(rows(page, "Requests").first()).toContainText(/worker \d/);
    await expect(page.getByRole("link", { name: "Timeline" })).toBeVisible();
  } finally {
    command.kill();
  }
});

test("a server with no explored run says so, and does not offer the screen", async ({ page, open }) => {
  await open("/timeline");
  await expect(page.getByText("There is no run to show")).toBeVisible();
  await page.getByRole("link", { name: "Faults" }).click();
  await expect(page.getByRole("link", { name: "Timeline" })).toHaveCount(0);
});
