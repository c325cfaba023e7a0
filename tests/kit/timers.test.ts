import { serviceOf, startWithQueue } from "../support/emulator";

async function startFrozen() {
  const { emulator, queue } = await startWithQueue();
  await emulator.clock.freeze();
  const call = async (method: string, path: string, body?: object) => {
    const url = `${new URL(emulator.url).origin}/_api${path}`;
    return (await fetch(url, { method, body: JSON.stringify(body) })).json();
  };
  const now = async () => Date.parse((await emulator.clock.get()).now);
  const began = await now();
  const elapsed = async () => (await now()) - began;
  const set = async (delay: string, worker?: string) =>
    `/clock/timers/${(await call("POST", "/clock/timers", { delay, worker })).id}`;
  return { emulator, queue, call, elapsed, set };
}

test("an advance waits at each timer's own time, and serves requests there", async () => {
  const { emulator, queue, call, elapsed, set } = await startFrozen();
  await queue.sendMessage("a", { visibilityTimeout: 30 });
  const seen = [];
  const tick = async (timer: string, ticksLeft: number) => {
    await call("GET", timer);
    seen.push([await elapsed(), (await emulator.queue("orders").counts()).ready]);
    const next = ticksLeft > 0 && tick(await set("15s"), ticksLeft - 1);
    await call("DELETE", timer);
    await next;
  };
  const ticking = tick(await set("15s"), 2);
  expect(await emulator.clock.next()).toMatchObject({ type: "timer", inMs: 15_000 });

  await emulator.clock.advance("1m");
  expect(seen).toEqual([
    [15_000, 0],
    [30_000, 1],
    [45_000, 1],
  ]);
  expect(await elapsed()).toBe(60_000);
  await ticking;
});

test.each(["its removal", "a reset"])("a timer is never due after %s", async (cause) => {
  const { emulator, call, set } = await startFrozen();
  const timer = await set("1m");
  const waiting = call("GET", timer);
  await (cause === "a reset" ? emulator.reset() : call("DELETE", timer));
  expect(await waiting).toMatchObject({ error: { code: "NotFound" } });
  expect(await emulator.clock.next()).toBeUndefined();
});

test.each(["settled", "run"])("%s wakes a worker that is asleep with a message", async (wait) => {
  const { emulator, call, set } = await startFrozen();
  await emulator.queue("orders").send("a");
  const [worker] = await call("POST", "/workers", {});
  const queue = serviceOf({ ...worker, clientOptions: {} }).getQueueClient("orders");
  const [message] = (await queue.receiveMessages({ visibilityTimeout: 600 })).receivedMessageItems;
  const timer = await set("5m", worker.id);
  const working = (async () => {
    await call("GET", timer);
    await call("DELETE", timer);
    await queue.deleteMessage(message.messageId, message.popReceipt);
    await call("POST", `/workers/${worker.id}/events`, { event: "returned" });
  })();

  await (wait === "run" ? emulator.clock.run("6m") : emulator.settled({ timeout: "30s" }));
  const [{ events }] = await emulator.trace("a");
  expect(events.map(({ type }) => type)).toEqual(["sent", "received", "deleted"]);
  expect(Date.parse(events[2].time) - Date.parse(events[1].time)).toBe(300_000);
  await working;
});
