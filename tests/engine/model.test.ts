// Random operations, clock jumps and restarts, on the engine and on a model too simple to be wrong.
import fc from "fast-check";
import { Clock } from "../../src/engine/clock";
import { Engine } from "../../src/engine/engine";
import { FolderMedium } from "../../src/store/folder";
import { LevelStore } from "../../src/store/level-store";
import { memoryMedium } from "../../src/store/memory";
import { temporaryFolder } from "../support/emulator";

class ModelQueue {
  messages = [];

  live(now) {
    return (this.messages = this.messages.filter((message) => message.expiresAt > now));
  }

  ready(now) {
    return this.live(now)
      .filter((message) => message.visibleAt <= now)
      .sort((a, b) => a.visibleAt - b.visibleAt);
  }

  counts(now) {
    const counts = { ready: 0, delayed: 0, leased: 0 };
    for (const message of this.live(now)) counts[message.visibleAt <= now ? "ready" : message.hiddenAs]++;
    return counts;
  }
}

const seconds = (max: number) => fc.nat(max).map((count) => count * 1000);
const op = (kind: string, weight: number, fields = {}) => ({
  weight,
  arbitrary: fc.record({ kind: fc.constant(kind), name: fc.constantFrom("a", "b"), ...fields }),
});
const operations = fc.oneof(
  op("send", 10, {
    delayMs: fc.oneof(fc.constant(0), seconds(9)),
    ttlMs: fc.constantFrom(10_000, 60_000, Infinity),
  }),
  op("receive", 6, { count: fc.integer({ min: 1, max: 4 }), leaseMs: seconds(20) }),
  op("update", 3, { pick: fc.nat(), leaseMs: seconds(9), text: fc.option(fc.string(), { nil: undefined }) }),
  op("delete", 4, { pick: fc.nat() }),
  op("advance", 3, { ms: seconds(12) }),
  op("tick", 2, { ms: seconds(12) }),
  op("restart", 2, { ms: seconds(12) }),
  op("clear", 1),
  op("recreate", 1),
);

async function run(medium, steps) {
  let systemTime = 1_700_000_000_000;
  let now = systemTime;
  const open = () => Engine.open(new LevelStore(medium), { clock: new Clock(() => systemTime) });
  let engine = await open();
  const queues = () => engine.namespace("test");
  const models = { a: new ModelQueue(), b: new ModelQueue() };
  /** Every receipt ever given out, stale ones included. */
  const receipts = [];
  const remember = (expected, { id, token }) => receipts.push((expected.receipt = { id, token }));
  const shown = ({ message, body }) => [message.id, body.text, message.dequeueCount, message.visibleAt];
  const shownInModel = ({ id, text, dequeueCount, visibleAt }) => [id, text, dequeueCount, visibleAt];

  /** Runs `action` if a recent receipt still holds, which engine and model must agree on. */
  const withReceipt = (queue, model, pick, action) => {
    const receipt = receipts.at(-1 - (pick % 6));
    if (!receipt) return;
    const found = queue.find(receipt.id);
    const expected = model.live(now).find((message) => message.receipt === receipt);
    expect(found?.token === receipt.token).toBe(expected !== undefined);
    if (expected) action(found, expected);
  };

  const actions = {
    send(queue, model, { delayMs, ttlMs }) {
      const text = `text\n${receipts.length}`;
      const message = queue.send({ text }, { delayMs, ttlMs });
      const times = { visibleAt: now + delayMs, expiresAt: now + ttlMs };
      model.messages.push({ id: message.id, text, dequeueCount: 0, hiddenAs: "delayed", ...times });
      remember(model.messages.at(-1), message);
    },
    receive(queue, model, { count, leaseMs }) {
      const expected = model.ready(now).slice(0, count);
      for (const message of expected) {
        Object.assign(message, {
          visibleAt: now + leaseMs,
          hiddenAs: "leased",
          dequeueCount: message.dequeueCount + 1,
        });
      }
      const deliveries = queue.receive(count, leaseMs);
      expect(deliveries.map(shown)).toEqual(expected.map(shownInModel));
      deliveries.forEach(({ message }, index) => remember(expected[index], message));
    },
    update: (queue, model, { pick, leaseMs, text }) =>
      withReceipt(queue, model, pick, (found, expected) => {
        queue.update(found, leaseMs, text === undefined ? undefined : { text });
        remember(
          Object.assign(expected, {
            visibleAt: now + leaseMs,
            hiddenAs: "leased",
            text: text ?? expected.text,
          }),
          found,
        );
      }),
    delete: (queue, model, { pick }) =>
      withReceipt(queue, model, pick, (found, expected) => {
        queue.delete(found);
        model.messages.splice(model.messages.indexOf(expected), 1);
      }),
    async advance(_, __, { ms }) {
      now += ms;
      await engine.clock.advance(ms);
      engine.store.saveCheckpoint();
    },
    /** Time passes with no alarm rung yet. */
    tick(_, __, { ms }) {
      [now, systemTime] = [now + ms, systemTime + ms];
    },
    async restart(_, __, step) {
      await engine.close();
      actions.tick(_, __, step);
      engine = await open();
    },
    clear(queue, model) {
      queue.clear();
      model.messages = [];
    },
    recreate(queue, model) {
      queues().delete(queue);
      queues().create(queue.name, {});
      model.messages = [];
    },
  };

  try {
    for (const name in models) queues().create(name, {});
    for (const [index, step] of steps.entries()) {
      await actions[step.kind](queues().get(step.name), models[step.name], step);
      // Some changes share a batch, and some are read back from the database.
      if (index % 3 === 0) await engine.written();
      if (step.kind === "tick") continue;
      for (const [name, model] of Object.entries(models)) {
        expect(queues().get(name).counts()).toEqual(model.counts(now));
        expect(queues().get(name).peek(100).map(shown)).toEqual(model.ready(now).map(shownInModel));
      }
    }
  } finally {
    await engine.close();
  }
}

test.each([
  ["memory", memoryMedium, 150],
  ["disk", () => new FolderMedium(temporaryFolder()), 40],
])("the engine agrees with the model on %s", async (_, newMedium, numRuns) => {
  const property = fc.asyncProperty(fc.array(operations, { maxLength: 100, size: "max" }), (steps) =>
    run(newMedium(), steps),
  );
  await fc.assert(property, { seed: 20_260_101, numRuns });
});
