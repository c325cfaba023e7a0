// The search over workers that the emulator runs.
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import net from "node:net";
import path from "node:path";
import { Client as IronClient } from "iron_mq";
import { Client as BeanstalkClient } from "node-beanstalk";
import gallery from "../../../examples/gallery";
import { azureQueue, consumeAzure, loop, ORDER_42, sleep } from "../../../examples/gallery/support";
import { explore } from "../../../src";
import { afterThisTest, start } from "../../support/emulator";
import { fakeTimers, pause } from "../workers/workers";

const errorOf = (...given: Parameters<typeof explore>) => explore(...given).catch((error) => error);

/** One order, and workers whose handler gets the watched database. It must end up saved. */
const saving =
  (handle, { count = 1, ...consuming } = {}) =>
  async (emulator) => {
    await emulator.seed(ORDER_42);
    const saved = new Set();
    const db = { save: async (order) => void saved.add(order) };
    emulator.startWorkers(
      (worker) =>
        consumeAzure(
          worker,
          "orders",
          (message, remove, queue) => handle({ message, remove, queue, worker, db: worker.watch("db", db) }),
          consuming,
        ),
      { count },
    );
    await emulator.settled();
    expect([...saved]).toEqual(["order 42"]);
  };
const sound = ({ message, db, remove }) => db.save(message.messageText).then(remove);

describe("a crashed worker", () => {
  test("runs no catch, no finally and no timer, and is started again", async () => {
    const log: string[] = [];
    await explore(
      async (emulator) => {
        let starts = 0;
        await saving(async (given) => {
          const start = ++starts;
          setTimeout(() => log.push(`timer ${start}`), 5);
          setImmediate(() => void sleep(5).then(() => log.push(`sleep ${start}`)));
          await sound(given)
            .catch(() => log.push(`catch ${start}`))
            .finally(() => log.push(`finally ${start}`));
        })(emulator);
      },
      { replay: "azure:DeleteMessage:orders:1:crash" },
    );
    await sleep(30);
    expect(log).toEqual(["finally 2", "timer 2", "sleep 2"]);
  });

  test("loses its connections, as a database must see", async () => {
    const server = net.createServer().listen(0, "127.0.0.1");
    afterThisTest(() => server.close());
    await once(server, "listening");
    const events: string[] = [];
    server.on(
      "connection",
      (socket) => events.push("open") && socket.on("close", () => events.push("close")).resume(),
    );
    const handle = async (given) => {
      await once(net.connect((server.address() as net.AddressInfo).port, "127.0.0.1"), "connect");
      await sound(given);
    };
    await explore(saving(handle), { replay: "step:db.save:1:crash" });
    expect(events.slice(0, 3)).toEqual(["open", "close", "open"]);
  });

  test.each([
    ["a rejection that it leaves unhandled", (work) => void work()],
    [
      "an error in a timer",
      (work) =>
        work().catch((error) =>
          setTimeout(() => {
            throw error;
          }),
        ),
    ],
  ])("is what %s makes, and the story says so", async (_, begin) => {
    const handle = async ({ message, db, remove }) => {
      await remove().catch(() => {});
      await begin(() => db.save(message.messageText));
    };
    const error = await errorOf(saving(handle), { effects: ["failed-step"] });
    expect(error.message).toMatch(/FAULT: failed-step.*crashed: InjectedError.*started again/s);
  });

  test("leaves plain Node running too", () => {
    const script = `
      const { consumeAzure, ORDER_42 } = require("./examples/gallery/support");
      require(".").explore(async (emulator) => {
        await emulator.seed(ORDER_42);
        emulator.startWorkers((worker) => consumeAzure(worker, "orders", (_, remove) => void worker.step("ship", () => {}).then(remove)));
        await emulator.settled();
      }, { maxFaults: 1 }).then(({ exhausted }) => console.log(exhausted));`;
    const { stdout, status } = spawnSync(process.execPath, ["-e", script], {
      cwd: path.join(__dirname, "../../.."),
      encoding: "utf8",
    });
    expect([stdout, status]).toEqual(["true\n", 0]);
  });

  test("is given up if it dies at every start", async () => {
    const error = await errorOf(async (emulator) => {
      emulator.startWorkers(() => JSON.parse("{"));
      await emulator.settled();
    });
    expect(error).toMatchObject({
      kind: "no-fault",
      message: expect.stringMatching(/crashed 5 times.*SyntaxError/),
    });
  });
});

describe("no false alarm for a worker that", () => {
  const heartbeat =
    (pauseFor, everyMs: number, workMs: number) =>
    async ({ message, queue, worker, db }) => {
      let receipt = Promise.resolve(message.popReceipt);
      const renew = (latest) =>
        queue.updateMessage(message.messageId, latest, undefined, 30).then(
          (reply) => reply.popReceipt,
          () => latest,
        );
      const timer = setInterval(() => (receipt = receipt.then(renew)), everyMs);
      await worker.step("work", () => pauseFor(workMs)).finally(() => clearInterval(timer));
      await db.save(message.messageText);
      await queue.deleteMessage(message.messageId, await receipt);
    };

  test.each([
    ["polls once a minute", saving(sound, { pauseMs: 60_000, count: 2 })],
    ["renews its lease through five minutes of work", saving(heartbeat(pause, 10_000, 300_000))],
    ["does the same with the sleep of node:timers/promises", saving(heartbeat(sleep, 10_000, 300_000))],
  ])("%s, with timers", async (_, scenario) => {
    expect(await explore(scenario, { ...fakeTimers(), maxFaults: 1 })).toMatchObject({ exhausted: true });
  });

  test("with timers, message time moves with a worker's sleep", async () => {
    const error = await errorOf(async (emulator) => {
      await saving((given) => pause(45_000).then(() => sound(given)))(emulator);
      expect(await emulator.findings()).toEqual([]);
    }, fakeTimers());
    expect(error).toMatchObject({
      kind: "no-fault",
      message: expect.stringMatching(/\+30s .*ran out.*\+45s .*db.save/s),
    });
  });

  test("polls on while its handler sleeps", async () => {
    const scenario = async (emulator) => {
      await saving(
        (given) =>
          void sleep(20)
            .then(() => sleep(20))
            .then(() => sound(given))
            .catch(() => {}),
      )(emulator);
      expect((await emulator.queue("orders").info()).activity.received).toBe(1);
    };
    expect(await explore(scenario, { maxFaults: 0 })).toMatchObject({ runs: 2, exhausted: true });
  });

  test.each([1, 3])("writes its buffer only after %d empty polls", async (needed) => {
    const scenario = async (emulator) => {
      await emulator.seed(ORDER_42);
      const saved: string[] = [];
      emulator.startWorkers((worker) => {
        const orders = azureQueue(worker, "orders");
        const buffer: string[] = [];
        let empty = 0;
        return loop(worker, async () => {
          const [message] = (await orders.receiveMessages()).receivedMessageItems;
          if (!message) return void (++empty >= needed && saved.push(...buffer.splice(0)));
          await orders.deleteMessage(message.messageId, message.popReceipt);
          return buffer.push(message.messageText);
        });
      });
      await emulator.settled();
      expect(saved).toEqual(["order 42"]);
    };
    expect(await explore(scenario, { maxFaults: 0 })).toMatchObject({ exhausted: true });
  });

  test("checks its database and its queue before each poll, beside a timer that never ends", async () => {
    const scenario = async (emulator) => {
      await emulator.seed(ORDER_42);
      emulator.startWorkers((worker) => {
        const orders = azureQueue(worker, "orders");
        setInterval(() => {}, 5);
        return loop(worker, async () => {
          await worker.step("ping", () => {});
          await orders.createIfNotExists();
          for (const { messageId, popReceipt } of (await orders.receiveMessages()).receivedMessageItems)
            await orders.deleteMessage(messageId, popReceipt);
        });
      });
      await emulator.settled();
      expect((await emulator.queue("orders").counts()).total).toBe(0);
    };
    expect(await explore(scenario, { effects: ["crash", "lost-reply"], maxFaults: 1 })).toMatchObject({
      exhausted: true,
    });
  });

  test("cannot be told from a stuck one: the error says so", async () => {
    const error = await errorOf(
      saving(({ worker }) => worker.step("call", () => new Promise(() => {}))),
      { timeout: "300ms" },
    );
    expect(error).toMatchObject({
      kind: "hang",
      message: expect.stringMatching(/worker 1 is in a step.*cannot tell.*need not be a bug/s),
    });
  });
});

describe("a search", () => {
  test("makes the same runs in the same order each time", async () => {
    const { scenario, corrected } = gallery["check-then-act"];
    const runsOf = async () => {
      const runs: string[] = [];
      await explore(
        async (emulator) => {
          await scenario(corrected)(emulator);
          runs.push(
            (await emulator.requests())
              .map(({ worker, operation, outcome }) => [worker, operation, outcome])
              .join(),
          );
        },
        { maxRuns: 60 },
      );
      return runs;
    };
    const [first, second] = await Promise.all([runsOf(), runsOf()]);
    expect([first.length, first]).toEqual([60, second]);
  });

  test("says what it covered, and what it left out", async () => {
    const { coverage, summary } = await explore(saving(sound), {
      effects: ["crash", "reorder"],
      maxFaults: 1,
    });
    expect(coverage).toMatchObject({
      calls: ["GetMessages on orders", "DeleteMessage on orders"],
      steps: ["db.save"],
    });
    expect(coverage.effects).toEqual({ crash: 2 });
    expect(summary).toMatch(
      /No failure in 4 runs.*out of sight.*Left out by request: lost-reply.*Never tried: reorder/s,
    );
  });

  test("fails if no effect that it may use is possible", async () => {
    expect(await errorOf(saving(sound), { effects: ["partial-batch"] })).toMatchObject({
      kind: "nothing-explored",
    });
  });

  test.each(["another server's", "the emulator's own"])(
    "fails if the workers use %s settings",
    async (whose) => {
      const other = (await start({ seed: ORDER_42 })).emulator;
      const error = await errorOf(
        async (emulator) => {
          await emulator.seed(ORDER_42);
          const settings = whose === "another server's" ? other : emulator;
          emulator.startWorkers(({ signal }) =>
            consumeAzure({ ...settings, signal }, "orders", (_, remove) => remove()),
          );
          await emulator.settled();
        },
        { timeout: "300ms" },
      );
      expect(error).toMatchObject({
        kind: "nothing-explored",
        message: expect.stringContaining("No worker has made a queue call"),
      });
    },
  );

  test("reports a message that is never finished", async () => {
    const error = await errorOf(saving(() => {}));
    expect(error).toMatchObject({
      kind: "no-fault",
      message: expect.stringMatching(/delivered 25 times.*more lines/s),
    });
  });

  test("does not report a failure that a second run does not confirm", async () => {
    let runs = 0;
    const scenario = (emulator) => saving(sound)(emulator).then(() => expect(++runs).not.toBe(4));
    expect(await explore(scenario, { maxFaults: 1 })).toMatchObject({ exhausted: true });
  });

  test("is not exhausted if a pair's second call never comes", async () => {
    let runs = 0;
    const scenario = async (emulator) => {
      await emulator.seed({ queues: ["orders"] });
      const orders = azureQueue(emulator, "orders");
      await orders.sendMessage("a");
      if (++runs <= 4) await orders.sendMessage("b");
    };
    expect(await explore(scenario, { effects: ["lost-reply"] })).toMatchObject({
      exhausted: false,
      reason: expect.stringContaining("PutMessage number 2"),
    });
  });

  test("gates a plain function that returns a promise, in a replay too", async () => {
    const scenario = async (emulator) => {
      const writes: string[] = [];
      const db = {
        orders: { insert: (order) => Promise.resolve(writes.push(order)) },
        count: () => writes.length,
      };
      await saving(async (given) => {
        const watched = given.worker.watch("pg", db);
        expect(watched.count()).toBe(0);
        await watched.orders.insert("a");
        await sound(given);
      })(emulator);
      expect(writes).toEqual(["a"]);
    };
    expect(await explore(scenario, { replay: "step:pg.orders.insert:1:crash" })).toMatchObject({ runs: 2 });
  });

  test("finds a race within one worker's batch", async () => {
    const error = await errorOf(
      async (emulator) => {
        await emulator.seed({ queues: { orders: { messages: ["a", "b"] } } });
        const order: string[] = [];
        emulator.startWorkers((worker) => {
          const orders = azureQueue(worker, "orders");
          return loop(worker, async () => {
            const { receivedMessageItems } = await orders.receiveMessages({ numberOfMessages: 2 });
            await Promise.all(
              receivedMessageItems.map(({ messageText }) =>
                worker.step("write", () => order.push(messageText)),
              ),
            );
            for (const { messageId, popReceipt } of receivedMessageItems)
              await orders.deleteMessage(messageId, popReceipt);
          });
        });
        await emulator.settled();
        expect(order).toEqual(["a", "b"]);
      },
      { effects: ["overtake"] },
    );
    expect(error.replay).toBe("step:write:1:overtake");
  });

  test("kills a worker that will not shut down, and starts it again", async () => {
    let starts = 0;
    const scenario = async (emulator) => {
      await emulator.seed(ORDER_42);
      emulator.startWorkers(
        (worker) => (starts++, consumeAzure({ ...worker, signal: {} }, "orders", (_, remove) => remove())),
      );
      await emulator.settled();
    };
    await explore(scenario, { replay: "azure:DeleteMessage:orders:1:shutdown" });
    expect(starts).toBe(2);
  });
});

describe.each([
  [
    "beanstalkd",
    async (worker, handle) => {
      const client = new BeanstalkClient(worker.beanstalkd);
      await client.connect();
      await client.watch("orders");
      while (!worker.signal.aborted) {
        const job = await client.reserve();
        await handle(() => client.delete(job.id));
      }
    },
  ],
  [
    "ironmq",
    (worker, handle) => {
      const queue = new IronClient(worker.ironmq.clientConfig).queue("orders");
      const call = (method, ...args) =>
        new Promise<never>((resolve, reject) =>
          queue[method](...args, (error, result) => (error ? reject(error) : resolve(result))),
        );
      return loop(worker, async () => {
        const { id, reservation_id } = await call("reserve", {});
        return handle(() => call("del", id, { reservation_id }));
      });
    },
  ],
])("on %s", (protocol, consume) => {
  const scenario = (isSound: boolean) => async (emulator) => {
    await emulator.seed({ [protocol]: { queues: { orders: { messages: [{ json: 42 }] } } } });
    let isSaved = false;
    emulator.startWorkers((worker) => {
      const save = () => worker.step("save", () => (isSaved = true));
      return consume(worker, (remove) => (isSound ? save().then(remove) : remove().then(save)));
    });
    await emulator.settled();
    expect(isSaved).toBe(true);
  };

  test("a crash after an early delete is found, and the twin is cleared", async () => {
    const options = { [protocol]: true, maxFaults: 1 };
    expect(await errorOf(scenario(false), { ...options, effects: ["crash"] })).toMatchObject({
      replay: "step:save:1:crash",
    });
    expect(await explore(scenario(true), options)).toMatchObject({ exhausted: true });
  });
});
