import { startWithQueue } from "../support/emulator";

test("a queue that is catching up with the clock holds up no other, and is never seen half way", async () => {
  const { emulator, queue } = await startWithQueue();
  await emulator.seed({ queues: { large: { messages: Array(40_000).fill({ text: "x", ttl: "1h" }) } } });
  await queue.receiveMessages();
  const order = [];
  const advancing = emulator.clock.advance("2h").then(() => order.push("advanced"));
  await new Promise(setImmediate);
  const counting = emulator.queue("large").counts();
  await queue.receiveMessages().then(() => order.push("served"));
  await advancing;
  expect([order, (await counting).total]).toEqual([["served", "advanced"], 0]);
});
