const { explore } = require("queuestone");
const { startFunctions } = require("queuestone/functions");
const { useEmulator } = require("queuestone/jest");

const emulator = useEmulator();

test("a checkout leads to a mail", async () => {
  const send = jest.fn();
  const app = await startFunctions(__dirname, emulator, { modules: { "src/mailer.js": { send } } });

  const response = await app.invoke("checkout", { method: "POST", body: { id: 42 } });
  await emulator.settled();

  expect(response.status).toBe(202);
  expect(send.mock.calls).toEqual([[expect.any(String), "Thank you for order 42"]]);
});

test("an order with no id goes to poison after five attempts", async () => {
  await emulator.seed({ queues: { orders: { messages: [btoa("{}")] } } });
  const app = await startFunctions(__dirname, emulator);
  await emulator.settled();

  expect(app.logs.filter(({ level }) => level === "error")).toHaveLength(5);
  expect(await emulator.queue("orders-poison").counts()).toMatchObject({ ready: 1 });
});

const oneMail = (main) => async (emulator) => {
  await emulator.seed({ queues: { orders: { messages: [btoa('{"id":42}')] } } });
  const mails = new Map(); // made outside the app, so it outlives a crash
  const mailer = { send: async (key, text) => void mails.set(key, text) };
  emulator.startWorkers((worker) =>
    startFunctions(__dirname, worker, { main, modules: { "src/mailer.js": worker.watch("mailer", mailer) } }),
  );
  await emulator.settled();
  if (mails.size !== 1) throw new Error(`The customer got ${mails.size} mails.`);
};

test("explore finds the mail that is sent twice", async () => {
  await expect(explore(oneMail())).rejects.toThrow("The customer got 2 mails.");
}, 60_000);

test("and clears the corrected app", async () => {
  const corrected = "src/{corrected/confirm-order,functions/send-mail}.js";
  expect(await explore(oneMail(corrected))).toMatchObject({ exhausted: true });
}, 300_000);
