import { RequestGate } from "../../src/kit/clock/request-gate";
import * as realTime from "../../src/util/real-time";
import { peekTexts, startWithQueue } from "../support/emulator";

afterEach(() => jest.restoreAllMocks());

/** Shuts the gate through the API. The timer that would open it after a second is stopped, so only the test can. */
async function holdRequests(url: string): Promise<RequestGate> {
  const { shut } = RequestGate.prototype;
  const shutting = jest.spyOn(RequestGate.prototype, "shut").mockImplementation(function (this: RequestGate) {
    const timers = jest.spyOn(realTime, "setTimeout");
    shut.call(this);
    realTime.clearTimeout(timers.mock.results[0].value);
    timers.mockRestore();
  });
  await fetch(new URL("/_api/clock/hold", url), { method: "POST" });
  return shutting.mock.contexts[0] as RequestGate;
}

test("a held request goes on as soon as the clock has moved, and sees the new time", async () => {
  const { emulator, queue } = await startWithQueue();
  await queue.sendMessage("due", { visibilityTimeout: 3600 });
  const gate = await holdRequests(emulator.url);
  expect(gate.opened).toBeDefined();
  const peeked = peekTexts(queue);
  await emulator.clock.advance("1h");
  expect(gate.opened).toBeUndefined();
  expect(await peeked).toEqual(["due"]);
});
