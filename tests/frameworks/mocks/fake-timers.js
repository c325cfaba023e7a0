// Run by mocks.test.ts, with the maker of the fakes and the moment at which they go on.
const assert = require("node:assert/strict");
const { useEverything } = require("./use-everything");

const now = new Date("2001-01-01");
const FAKES = {
  "node:test"() {
    const { timers } = require("node:test").mock;
    timers.enable({ now });
    return { runAll: () => timers.runAll(), uninstall: () => timers.reset() };
  },
  sinon: () => require("@sinonjs/fake-timers").install({ now }),
};

async function main(maker, moment) {
  let clock;
  const fired = [];
  const fakeAt = (present) => {
    if (present !== moment) return;
    clock = FAKES[maker]();
    setTimeout(() => fired.push("timer"), 1);
    if (maker === "sinon") process.nextTick(() => fired.push("tick"));
  };
  fakeAt("before loading");
  const queuestone = require("queuestone");
  fakeAt("before starting");
  await useEverything(queuestone, () => fakeAt("while running"));

  // The fakes are still the test's own, and hold no interval that would run for ever.
  assert.deepEqual(fired, []);
  clock.runAll();
  assert.deepEqual(fired, maker === "sinon" ? ["tick", "timer"] : ["timer"]);
  assert.equal(Date.now(), now.getTime() + 1);

  const emulator = await queuestone.startEmulator({ seed: { queues: ["orders"] } });
  clock.uninstall();
  await assert.rejects(emulator.queue("orders").waitFor({}, { timeout: 5 }), /orders/);
  await emulator.stop();
  await new Promise(process.nextTick);
  console.log("finished");
}

void main(...process.argv.slice(2));
