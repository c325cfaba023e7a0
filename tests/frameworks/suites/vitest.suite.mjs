// Run by runners.test.ts. The tests whose names say so are meant to fail.
import { test as plain, testWith } from "queuestone/vitest";
import { beforeEach, expect, vi } from "vitest";
import { deleteLate, options } from "./late-delete.js";

const test = testWith(options);
beforeEach(() => void vi.useRealTimers());

test.concurrent.for([1, 2])("passes with a fresh emulator %i", async (_, { emulator }) => {
  expect(await emulator.queue("orders").counts()).toMatchObject({ total: 12 });
  expect(emulator.sqs.url).toMatch("http");
  await emulator.queue("orders").clear();
});

plain("passes with no options", async ({ emulator }) => {
  await emulator.seed({ queues: { orders: { messages: [{ json: { id: 42 } }] } } });
  expect(await emulator.queue("orders").messages()).toMatchObject([{ json: { id: 42 } }]);
});

test("fails under fake timers", async ({ emulator }) => {
  await deleteLate(emulator);
  vi.useFakeTimers();
  throw new Error("the test's own failure");
});

test("fails after stopping it", async ({ emulator }) => {
  await emulator.stop();
  throw new Error("the test's own failure");
});

test("fails in a hook", ({ emulator, onTestFinished }) => {
  onTestFinished(async () => {
    await deleteLate(emulator);
    throw new Error("the test's own failure");
  });
});
