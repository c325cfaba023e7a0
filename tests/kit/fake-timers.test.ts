import { connect } from "../../src";
import { receiveOne, serviceOf, startWithQueue, STORES } from "../support/emulator";

beforeEach(() => jest.useFakeTimers({ now: new Date("2001-01-01") }));
afterEach(() => jest.useRealTimers());

test.each(STORES)("everything works under Jest's fake timers, on $store", async ({ options }) => {
  const { emulator, queue } = await startWithQueue(options());
  const waiting = emulator.queue("orders").waitFor({ state: "leased" });
  await emulator.faults.add({ latency: 5, attempts: 1 });
  expect((await queue.sendMessage("a")).insertedOn.getFullYear()).toBeGreaterThan(2020);
  await receiveOne(queue);
  await waiting;
  jest.advanceTimersByTime(3_600_000);
  expect(await receiveOne(queue)).toBeUndefined();

  const remote = await connect(emulator.url);
  await remote.clock.advance("31s");
  expect(await receiveOne(queue)).toMatchObject({ dequeueCount: 2 });
  await expect(remote.queue("orders").waitUntilDrained({ timeout: 10 })).rejects.toThrow("not drained");
  await expect(remote.queue("missing").counts()).rejects.toThrow("There is no queue");
  await serviceOf(await remote.sandbox()).createQueue("orders");
  await emulator.stop();
});
