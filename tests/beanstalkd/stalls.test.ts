import { once } from "node:events";
import { ConsumerActivity } from "../../src/kit/workers/consumer-activity";
import { stalker } from "../support/beanstalkd";
import { afterThisTest, eventually, start } from "../support/emulator";

// A stall is measured in real time, so it is shortened rather than waited for.
jest.mock("../../src/net/limits", () => ({
  ...jest.requireActual("../../src/net/limits"),
  STALL_TIMEOUT_MS: 600,
}));

test.each([
  ["half a command", "put 0 0", ""],
  ["no body", "put 0 0 60 1000\r\n", ""],
  ["half a body", "put 0 0 60 1000\r\nabc", ""],
  ["half a body that is too big", "put 0 0 60 100000\r\nabc", ""],
  ["its body a byte at a time", "put 0 0 60 1000\r\n", "a"],
  ["an endless line", "a".repeat(300), "a"],
])("a client that sends %s is cut off, and an idle or waiting one is not", async (_, opening, drip) => {
  const { emulator, log } = await start({ beanstalkd: true });
  const [idle, waiting, stalled] = await Promise.all([1, 2, 3].map(() => stalker(emulator.beanstalkd)));
  // In two pieces, so that it too has had to be waited for.
  idle.write("put 0 0 60 1\r\n");
  await eventually(async () => expect((await stalled.stats("stats"))["cmd-put"]).toBe("1"));
  await idle.say("a");
  await stalled.say("reserve");
  const reserved = waiting.say("reserve");
  stalled.write(opening);
  const dripping = setInterval(() => stalled.write(drip), 100);
  afterThisTest(() => clearInterval(dripping));
  await Promise.allSettled([once(stalled.socket, "close")]);
  expect(await reserved).toBe("RESERVED 1 1\r\na");
  expect((await idle.stats("stats"))["total-jobs"]).toBe("1");
  expect(log.filter((line) => line.includes("cut off"))).toHaveLength(1);
});

test.each(["empty", "paused"])("a reserve does not make a waiter look through its %s tubes", async (kind) => {
  const { emulator } = await start({ beanstalkd: true });
  const [waiter, other] = [await stalker(emulator.beanstalkd), await stalker(emulator.beanstalkd)];
  const tubes = Array.from({ length: 100 }, (_, index) => `t${index}`);
  for (const tube of tubes) {
    await Promise.all([waiter.say(`watch ${tube}`), other.say(`watch ${tube}`)]);
    const lines = kind === "paused" ? [`use ${tube}`, `pause-tube ${tube} 999`, "put 0 0 60 1\r\na"] : [];
    for (const line of lines) await other.say(line);
  }
  const reserved = waiter.say("reserve");
  await eventually(async () => expect((await other.stats("stats"))["current-waiting"]).toBe("1"));

  const reads = jest.spyOn(ConsumerActivity.prototype, "noteRead");
  afterThisTest(() => reads.mockRestore());
  expect(await other.say("reserve-with-timeout 0")).toBe("TIMED_OUT");
  expect(reads.mock.calls.length).toBe(tubes.length + 1);

  await other.say("use default");
  await other.say("put 0 0 60 1\r\nb");
  expect(await reserved).toMatch(/\r\nb$/);
});
