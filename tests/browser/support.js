// What the browser tests share.
const { SQSClient } = require("@aws-sdk/client-sqs");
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

const originOf = (emulator) => new URL(emulator.url).origin;
const portOf = (emulator) => Number(new URL(emulator.url).port);
const sqsOf = (emulator, changes = {}) =>
  new SQSClient({ ...emulator.sqs.clientConfig, maxAttempts: 1, ...changes });
const withSqs = (queues) => ({ sqs: true, seed: { sqs: { queues } } });
const sqsRoute = (name) => `/queues/sqs/000000000000/${name}`;

/** Holds back the page's requests to this URL until the function that it returns is called. */
async function holdBack(page, pattern) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.route(pattern, (route) => released.then(() => route.continue()));
  return release;
}

module.exports = {
  click,
  expect,
  holdBack,
  ORDERS,
  originOf,
  portOf,
  rows,
  sqsOf,
  sqsRoute,
  test,
  texts,
  withMessages,
  withSqs,
};
