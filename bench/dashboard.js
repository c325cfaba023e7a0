// How long the dashboard's screens take to show their data, in the browser that its tests use.
const { chromium } = require("@playwright/test");
const { connect } = require("..");
const { names, SIZES, texts, urlOf } = require("./interfaces");
const { startQueuestone } = require("./servers");

const rowsOf = (page, name) => page.getByRole("table", { name }).locator("tbody tr");

/** In order: each begins on the screen of the one before. */
const STEPS = {
  async "open the list of queues"(page, url) {
    await page.goto(url);
    await rowsOf(page, "Queues").first().waitFor();
  },
  async "open a queue"(page) {
    await page.getByRole("link", { name: "queue-0", exact: true }).dispatchEvent("click");
    await rowsOf(page, "Messages").first().waitFor();
  },
  async "search for its last message"(page, _, { messages }) {
    await page
      .getByRole("searchbox")
      .last()
      .fill(`order ${messages - 1} `);
    await page.locator("mark", { hasText: `order ${messages - 1}` }).waitFor();
  },
};

/** For each step, its name and its milliseconds at the two sizes. */
async function timeDashboard() {
  const browser = await chromium.launch(require("../tests/browser/playwright.config").use.launchOptions);
  const rows = Object.keys(STEPS).map((name) => [name, []]);
  // The first pass warms the browser up.
  for (const [pass, size] of [SIZES[0], ...SIZES].entries()) {
    const server = await startQueuestone();
    const emulator = await connect(urlOf(server));
    await emulator.seed({ queues: names(size) });
    await emulator.queue("queue-0").send(texts(size));
    const page = await browser.newPage();
    for (const [index, step] of Object.values(STEPS).entries()) {
      const startedAt = performance.now();
      await step(page, urlOf(server), size);
      if (pass > 0) rows[index][1].push(performance.now() - startedAt);
    }
    await page.close();
    await server.stop();
  }
  await browser.close();
  return rows;
}

module.exports = { timeDashboard };
