const emulator = require("queuestone/jest").useEmulator({ seed: { queues: ["orders"] } });

test.each([1, 2])("the fixture is fresh for test %i", async () => {
  await emulator.queue("orders").send({ json: { id: 42 } });
  expect(await emulator.queue("orders").messages()).toMatchObject([{ json: { id: 42 } }]);
});
