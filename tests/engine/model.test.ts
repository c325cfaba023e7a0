// Random operations, clock jumps and restarts, on the engine and on a model too simple to be wrong.
import fc from "fast-check";
import { Clock } from "../../src/engine/clock";
import { Engine } from "../../src/engine/engine";
import { Folder } from "../../src/store/folder";
import { LevelStore } from "../../src/store/level-store";
import { memoryStore } from "../../src/store/memory-store";
import { temporaryFolder } from "../support/emulator";

const MEMO_MS = 20_000;
const POLICIES = {
  a: {},
  b: { deadLetter: { queue: "a", maxReceives: 2, restartsAge: false } },
  fifo: {
    ordering: "group",
    retentionMs: 90_000,
    deadLetter: { queue: "dead", maxReceives: 2, restartsAge: true },
  },
  dead: { ordering: "group", retentionMs: 90_000 },
};

/** Its messages are in order of arrival. */
class ModelQueue {
  messages = [];
  memos = new Map();
  /** When each group was last served, counted as arrivals are. */
  servedAt = new Map();

  constructor(readonly policy) {}

  live(now) {
    const isRetained = (message) => message.insertedAt + (this.policy.retentionMs ?? Infinity) > now;
    return (this.messages = this.messages.filter(
      (message) => message.expiresAt > now && isRetained(message),
    ));
  }

  /** In the order of delivery. */
  ready(now) {
    const isReady = (message) => message.visibleAt <= now;
    if (!this.policy.ordering)
      return this.live(now)
        .filter(isReady)
        .sort((a, b) => a.visibleAt - b.visibleAt);
    const turnOf = ([first]) => Math.max(first.arrivedAt, this.servedAt.get(first.group) ?? 0);
    return [...new Set(this.live(now).map(({ group }) => group))]
      .map((group) => this.messages.filter((message) => message.group === group))
      .sort((a, b) => turnOf(a) - turnOf(b))
      .flatMap((members) => members.filter((_, index) => members.slice(0, index + 1).every(isReady)));
  }

  counts(now) {
    const counts = { ready: 0, delayed: 0, leased: 0 };
    for (const message of this.live(now)) counts[message.visibleAt <= now ? "ready" : message.hiddenAs]++;
    return counts;
  }

  remove(message) {
    this.messages.splice(this.messages.indexOf(message), 1);
  }
}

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
  }),
  op("update", 3, { pick: fc.nat(), leaseMs: seconds(9), text: fc.option(fc.string(), { nil: undefined }) }),
  op("delete", 4, { pick: fc.nat() }),
  op("advance", 3, { ms: seconds(12) }),
  op("tick", 2, { ms: seconds(12) }),
  op("restart", 2, { ms: seconds(12) }),
  op("clear", 1),
  op("recreate", 1),
);

let deadLettersSeen = 0;

async function run(store, steps) {
  let systemTime = 1_700_000_000_000;
  let now = systemTime;
  let happenings = 0;
  const open = () => Engine.open(store, { clock: new Clock(() => systemTime) });
  let engine = await open();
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

  const actions = {
    send(queue, model, { delayMs, ttlMs, group, key }) {
      if (model.policy.ordering) {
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
        arrivedAt: ++happenings,
        insertedAt: now,
        visibleAt: now + delayMs,
        expiresAt: now + ttlMs,
      };
      model.messages.push({ id: message.id, text, group, dequeueCount: 0, hiddenAs: "delayed", ...times });
      remember(model.messages.at(-1), message);
    },
    receive(queue, model, { count, leaseMs }) {
      const { queue: target, maxReceives = Infinity, restartsAge } = model.policy.deadLetter ?? {};
      const next = () => model.ready(now).slice(0, count);
      for (let spent; (spent = next().filter((message) => message.dequeueCount >= maxReceives)).length > 0;) {
        for (const message of spent) {
          model.remove(message);
          models[target].messages.push({
            ...message,
            receipt: undefined,
            arrivedAt: ++happenings,
            visibleAt: now,
            ...(restartsAge && { insertedAt: now }),
          });
          deadLettersSeen++;
        }
      }
      const expected = next();
      happenings++;
      for (const message of expected) {
        model.servedAt.set(message.group, happenings);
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
      await engine.close();
      actions.tick(_, __, step);
      engine = await open();
    },
    clear(queue, model) {
      queue.clear();
      models[queue.name] = new ModelQueue(model.policy);
    },
    recreate(queue, model) {
      queues().delete(queue);
      queues().create(queue.name, {}, model.policy);
      models[queue.name] = new ModelQueue(model.policy);
    },
  };

  try {
    for (const name in models) queues().create(name, {}, POLICIES[name]);
    for (const [index, step] of steps.entries()) {
      await actions[step.kind](queues().get(step.name), models[step.name], step);
      // Some changes share a batch, and some are read back from the database.
      if (index % 3 === 0) await engine.written();
      if (step.kind === "tick") continue;
      for (const [name, model] of Object.entries(models)) {
        expect(queues().get(name).counts()).toMatchObject(model.counts(now));
        expect(queues().get(name).peek(100).map(shown)).toEqual(model.ready(now).map(shownInModel));
      }
    }
  } finally {
    await engine.close();
  }
}

test.each([
  ["memory", memoryStore, 150],
  ["disk", () => new LevelStore(new Folder(temporaryFolder()), false), 40],
])("the engine agrees with the model on %s", async (_, newStore, numRuns) => {
  const property = fc.asyncProperty(fc.array(operations, { maxLength: 150, size: "max" }), (steps) =>
    run(newStore(), steps),
  );
  deadLettersSeen = 0;
  await fc.assert(property, { seed: 20_260_101, numRuns });
  expect(deadLettersSeen).toBeGreaterThan(10);
});
