// Random operations, clock jumps and restarts, on the engine and on a model too simple to be wrong.
import fc from "fast-check";
import { MemoryReservation, processBudget } from "../../src/engine/budget";
import { Clock } from "../../src/engine/clock";
import { Engine } from "../../src/engine/engine";
import { DataFolder } from "../../src/store/folder";
import { LevelStore } from "../../src/store/level-store";
import { memoryStore } from "../../src/store/memory-store";
import { nextLoopTurn } from "../../src/util/real-time";
import { temporaryFolder } from "../support/emulator";
import { ModelQueue } from "./model-queue";

const MEMO_MS = 20_000;
const POLICIES = {
  a: {},
  b: { ordering: "turn", deadLetter: { queue: "a", maxReceives: 2, restartsAge: false } },
  fifo: {
    ordering: "group",
    retentionMs: 90_000,
    deadLetter: { queue: "dead", maxReceives: 2, restartsAge: true },
  },
  dead: { ordering: "group", retentionMs: 90_000 },
};

const seconds = (max: number) => fc.nat(max).map((count) => count * 1000);
const op = (kind: string, weight: number, fields = {}) => ({
  weight,
  arbitrary: fc.record({
    kind: fc.constant(kind),
    name: fc.constantFrom("a", "b", "b", "fifo", "fifo", "fifo", "dead"),
    ...fields,
  }),
});
const operations = fc.oneof(
  op("send", 10, {
    delayMs: fc.oneof(fc.constant(0), seconds(9)),
    ttlMs: fc.constantFrom(10_000, 60_000, Infinity),
    group: fc.constantFrom("x", "y", "z"),
    key: fc.stringMatching(/^[a-h]$/),
  }),
  op("receive", 12, {
    count: fc.integer({ min: 1, max: 4 }),
    leaseMs: fc.oneof(fc.constant(0), seconds(20)),
    faults: fc.oneof(fc.constant([]), fc.subarray(["duplicate", "reorder"])),
  }),
  op("wait", 2),
  op("acknowledge", 6, { pick: fc.nat() }),
  op("update", 3, { pick: fc.nat(), leaseMs: seconds(9), text: fc.option(fc.string(), { nil: undefined }) }),
  op("delete", 1, { pick: fc.nat() }),
  op("advance", 3, { ms: seconds(12) }),
  op("tick", 2, { ms: seconds(12) }),
  op("restart", 2, { ms: seconds(12) }),
  op("clear", 1),
  op("recreate", 1),
);

const seen = { deadLetters: 0, duplicates: 0, wakings: 0 };

async function run(store, steps) {
  let systemTime = 1_700_000_000_000;
  let now = systemTime;
  let happenings = 0;
  const open = () => Engine.open(store, { clock: new Clock(() => systemTime) });
  /** The ids that the events so far say each queue holds. */
  const told = Object.fromEntries(Object.keys(POLICIES).map((name) => [name, new Set()]));
  const listen = (opened) => {
    opened.events.listen(({ type, queue, message, from }) => {
      if (type === "cleared" || type === "queue-deleted") told[queue.name].clear();
      if (from) told[from.name].delete(message.id);
      if (type === "sent" || from) told[queue.name].add(message.id);
      if (type === "deleted" || type === "expired") told[queue.name].delete(message.id);
    });
    return opened;
  };
  /** The waiter on queue "a", which takes one message, and what it was given. */
  let waiting;
  let engine = listen(await open());
  const queues = () => engine.namespace("test");
  const models = Object.fromEntries(
    Object.entries(POLICIES).map(([name, policy]) => [name, new ModelQueue(policy)]),
  );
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

  /** Returns the messages, each with how it looked when it was delivered. */
  function receiveInModel(model, count, leaseMs, faults) {
    const { queue: target, maxReceives = Infinity, restartsAge } = model.policy.deadLetter ?? {};
    const inLine = () => model.ready(now).slice(0, count);
    const next = () =>
      faults.includes("reorder") ? model.ready(now).slice(0, 32).reverse().slice(0, count) : inLine();
    const isSpent = (message) => message.dequeueCount >= maxReceives && !message.isOwed;
    // What is first in line is dead-lettered even by a receive that then takes something else.
    for (const look of [inLine, next])
      for (let spent; (spent = look().filter(isSpent)).length > 0;) {
        for (const message of spent) {
          model.remove(message);
          const arrival = {
            arrivedAt: ++happenings,
            tokenAt: happenings,
            visibleAt: now,
            ...(restartsAge && { insertedAt: now }),
          };
          models[target].messages.push({ ...message, ...arrival, receipt: undefined, isOwed: undefined });
          seen.deadLetters++;
        }
      }
    happenings++;
    return next().map((message) => {
      model.servedAt.set(message.group, happenings);
      message.dequeueCount++;
      Object.assign(message, { visibleAt: now + leaseMs, hiddenAs: "leased", tokenAt: happenings });
      const delivered = shownInModel(message);
      if (message.isOwed) seen.duplicates++;
      if (message.isOwed !== undefined) message.isOwed = false;
      else if (faults.includes("duplicate")) Object.assign(message, { isOwed: true, visibleAt: now });
      return { message, delivered };
    });
  }

  function compareReception(deliveries, expected) {
    expect(deliveries.map(shown)).toEqual(expected.map(({ delivered }) => delivered));
    deliveries.forEach(({ message }, index) => remember(expected[index].message, message));
  }

  const actions = {
    send(queue, model, { delayMs, ttlMs, group, key }) {
      if (model.policy.ordering === "group") {
        const memo = model.memos.get(key);
        expect(queue.recall(key)).toBe(memo?.expiresAt > now ? memo.id : undefined);
        if (queue.recall(key)) return;
        ttlMs = Infinity;
      }
      const text = `text\n${receipts.length}`;
      const message = queue.send({ text }, { delayMs, ttlMs, group });
      queue.remember(key, message.id, MEMO_MS);
      model.memos.set(key, { id: message.id, expiresAt: now + MEMO_MS });
      const times = {
        tokenAt: ++happenings,
        arrivedAt: ++happenings,
        insertedAt: now,
        visibleAt: now + delayMs,
        expiresAt: now + ttlMs,
      };
      model.messages.push({ id: message.id, text, group, dequeueCount: 0, hiddenAs: "delayed", ...times });
      remember(model.messages.at(-1), message);
    },
    receive(queue, model, { count, leaseMs, faults }) {
      const receiver = {
        memory: new MemoryReservation(processBudget.inFlight),
        noteRead() {},
        wantsFault: (fault) => faults.includes(fault),
      };
      const expected = receiveInModel(model, count, leaseMs, model.policy.ordering === "group" ? [] : faults);
      compareReception(queue.receive(count, leaseMs, receiver), expected);
      receiver.memory.release();
    },
    wait() {
      if (waiting) return;
      const queue = queues().get("a");
      const waiter = {
        deliveries: undefined,
        stop: queue.waiters.add(() => (waiter.deliveries = queue.receive(1, 5000)).length > 0),
      };
      waiting = waiter;
      queue.waiters.signal();
    },
    acknowledge: (queue, model, { pick }) =>
      withReceipt(queue, model, pick, (found, expected) => {
        queue.acknowledge(found);
        if (!expected.isOwed) model.remove(expected);
        else Object.assign(expected, { isAcknowledged: true, visibleAt: Math.min(now, expected.visibleAt) });
      }),
    update: (queue, model, { pick, leaseMs, text }) =>
      withReceipt(queue, model, pick, (found, expected) => {
        queue.update(found, leaseMs, text === undefined ? undefined : { text });
        remember(
          Object.assign(expected, {
            visibleAt: now + leaseMs,
            hiddenAs: "leased",
            tokenAt: ++happenings,
            text: text ?? expected.text,
          }),
          found,
        );
      }),
    delete: (queue, model, { pick }) =>
      withReceipt(queue, model, pick, (found, expected) => {
        queue.delete(found);
        model.remove(expected);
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
      if (store.inMemory) return actions.tick(_, __, step);
      waiting?.stop();
      waiting = undefined;
      await engine.close();
      // Faults are not stored.
      for (const model of Object.values(models)) {
        for (const message of model.live(now))
          Object.assign(message, { isOwed: undefined, isAcknowledged: false });
      }
      actions.tick(_, __, step);
      engine = listen(await open());
      for (const name in told) told[name] = new Set(models[name].live(now).map(({ id }) => id));
    },
    clear(queue, model) {
      queue.clear();
      models[queue.name] = new ModelQueue(model.policy);
    },
    recreate(queue, model) {
      if (queue.name === "a" && waiting) return;
      queues().delete(queue);
      queues().create(queue.name, {}, model.policy);
      models[queue.name] = new ModelQueue(model.policy);
    },
  };

  async function checkWaiter() {
    queues().get("a").counts();
    await nextLoopTurn();
    const expected = receiveInModel(models.a, 1, 5000, []);
    compareReception(waiting.deliveries ?? [], expected);
    if (expected.length === 0) return;
    waiting = undefined;
    seen.wakings++;
  }

  async function checkEvents() {
    for (const name in models) queues().get(name).counts();
    await engine.written();
    for (const name in models)
      expect([...told[name]].sort()).toEqual(
        models[name]
          .live(now)
          .map(({ id }) => id)
          .sort(),
      );
  }

  try {
    for (const name in models) queues().create(name, {}, POLICIES[name]);
    for (const [index, step] of steps.entries()) {
      await actions[step.kind](queues().get(step.name), models[step.name], step);
      // Some changes share a batch, and some are read back from the database.
      if (step.kind === "tick" || (step.kind === "restart" && store.inMemory)) {
        if (!waiting) continue;
        queues().get("a").counts();
      }
      if (waiting) await checkWaiter();
      if (index % 3 === 0) await checkEvents();
      for (const [name, model] of Object.entries(models)) {
        expect(queues().get(name).counts()).toMatchObject(model.counts(now));
        expect(queues().get(name).peek(100).map(shown)).toEqual(model.ready(now).map(shownInModel));
      }
    }
  } finally {
    await engine.close();
  }
}

describe.each([1, 2, 3])("with seed %i", (seed) => {
  test.each([
    ["memory", memoryStore, 60],
    ["disk", () => new LevelStore(new DataFolder(temporaryFolder()), false), 15],
  ])("the engine agrees with the model on %s", async (_, newStore, numRuns) => {
    const steps = fc.array(operations, { minLength: 50, maxLength: 150, size: "max" });
    Object.assign(seen, { deadLetters: 0, duplicates: 0, wakings: 0 });
    await fc.assert(
      fc.asyncProperty(steps, (chosen) => run(newStore(), chosen)),
      { seed, numRuns },
    );
    expect(Math.min(...Object.values(seen))).toBeGreaterThan(3);
  });
});
