// Run by runners.test.ts. The tests whose names say so are meant to fail.
/* global afterEach, beforeEach, describe, expect, jest, test */
const { useEmulator } = require("queuestone/jest");
const { deleteLate, options } = require("./late-delete");

const emulator = useEmulator(options);
expect(() => emulator.url).toThrow("only in a test");
beforeEach(() => void jest.useRealTimers());

test.each([1, 2])("passes with a fresh emulator %i", async () => {
  expect(await emulator.queue("orders").counts()).toMatchObject({ total: 12 });
  expect({ ...emulator }.url).toBe(emulator.url);
  expect(emulator.sqs.url).toMatch("http");
  await emulator.queue("orders").clear();
});

test("fails under fake timers", async () => {
  await deleteLate(emulator);
  jest.useFakeTimers();
  throw new Error("the test's own failure");
});

test("fails after stopping it", async () => {
  await emulator.stop();
  throw new Error("the test's own failure");
});

describe("hooks", () => {
  afterEach(async () => {
    await deleteLate(emulator);
    throw new Error("the test's own failure");
  });
  test("fails in a hook", () => {});
});
