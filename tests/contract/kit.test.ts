// What the test kit promises, for every protocol in the list and for one that is not.
import "./with-toy";
import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { connect } from "../../src";
import { PROTOCOLS } from "../../src/protocols/parts";
import { afterThisTest, start, STORES, temporaryFolder } from "../support/emulator";
import { DRIVERS } from "./drivers";

test("every protocol has a driver", () => {
  expect(DRIVERS.map(({ name }) => name)).toEqual(PROTOCOLS.map(({ name }) => name));
});

describe.each(DRIVERS)("$name", (driver) => {
  const protocol = driver.name as "azure";
  const isMain = driver === DRIVERS[0];
  const turnedOn = isMain ? {} : { [protocol]: true };
  const seedOf = (queues) => (isMain ? { queues } : { [protocol]: { queues } });
  const within = (emulator) => ({
    emulator,
    client: driver.connect(emulator),
    orders: emulator.queue("orders", { protocol }),
  });
  const textsIn = async (queue) => (await queue.messages()).map(({ text }) => text);

  describe.each(STORES)("on $store", ({ options }) => {
    const begin = async () =>
      within((await start({ ...options(), ...turnedOn, seed: seedOf(["orders"]) })).emulator);

    test("the clock ends a lease and a delay", async () => {
      const { emulator, client, orders } = await begin();
      await emulator.clock.freeze();
      await orders.send(["now", { text: "later", delay: "5m" }]);
      expect([(await client.receive("orders")).text, await client.receive("orders")]).toEqual([
        "now",
        undefined,
      ]);
      await emulator.clock.advance("59s");
      expect(await orders.counts()).toMatchObject({ ready: 0, leased: 1, delayed: 1 });
      await emulator.clock.advanceToNext();
      await (await client.receive("orders")).remove();
      await emulator.clock.toRealTime();
      await emulator.clock.advance("4m");
      expect((await client.receive("orders")).text).toBe("later");
    });

    test("faults refuse a send, cut it before, or cut it after", async () => {
      const { emulator, orders } = await begin();
      const effects = {
        error: { error: driver.busyError },
        reset: { reset: true },
        dropped: { dropResponse: true },
      };
      for (const [text, effect] of Object.entries(effects)) {
        await emulator.faults.add({
          protocol,
          operation: driver.sendOperation,
          queue: "orders",
          attempts: 1,
          ...effect,
        });
        await expect(driver.connect(emulator).send("orders", text)).rejects.toBeDefined();
      }
      await driver.connect(emulator).send("orders", "spared");
      expect(await textsIn(orders)).toEqual(["dropped", "spared"]);
      expect(await emulator.requests({ refused: true })).toMatchObject(
        [driver.busyError, "ConnectionReset", "ResponseDropped"].map((outcome, index) => ({
          protocol,
          outcome,
          queue: "orders",
          fault: String(index + 1),
        })),
      );
    });

    test("a latency holds a send back until a reset, which it does not outlive", async () => {
      const { emulator, client, orders } = await begin();
      await emulator.faults.add({ operation: driver.sendOperation, latency: "5m" });
      const sending = client.send("orders", "slow");
      await expect(orders.waitFor({}, { timeout: 100 })).rejects.toThrow("It is empty");
      await emulator.reset();
      await sending;
      expect((await emulator.queues()).filter(({ counts }) => counts.total > 0)).toEqual([]);
    });

    test("inspection sees each state, and a wait sees a message that is deleted at once", async () => {
      const { emulator, client, orders } = await begin();
      const waits = [
        orders.waitFor({ search: "brief" }),
        orders.waitFor(({ dequeueCount }) => dequeueCount === 1),
      ];
      await emulator.queues();
      await client.send("orders", "brief");
      const held = await client.receive("orders");
      expect(await orders.messages()).toMatchObject([{ text: "brief", state: "leased", dequeueCount: 1 }]);
      await Promise.all([orders.waitUntilDrained(), held.remove()]);
      expect(await Promise.all(waits)).toMatchObject([{ state: "ready" }, { state: "leased" }]);
      expect(await orders.info()).toMatchObject({ protocol, activity: { sent: 1, received: 1, deleted: 1 } });
    });

    test("intervention ends a lease, moves, clears and deletes", async () => {
      const { emulator, client, orders } = await begin();
      const other = emulator.queue("other", { protocol });
      await Promise.all([other.create(), orders.send(["a", "b"])]);
      await client.receive("orders");
      await orders.endLease((await orders.messages({ state: "leased" }))[0].id);
      expect([(await orders.counts()).ready, await orders.moveTo("other")]).toEqual([2, 2]);
      expect((await client.receive("other")).text).toBe("a");
      await other.clear();
      expect(await client.receive("other")).toBeUndefined();
      await other.delete();
      expect((await emulator.queues()).map(({ name }) => name)).not.toContain("other");
    });

    test("an export is a seed for the same queues", async () => {
      const { emulator, client } = await begin();
      await emulator.clock.freeze();
      await emulator.seed(seedOf({ orders: { messages: ["a", { json: { b: 1 }, dequeueCount: 2 }] } }));
      await client.send("orders", "c");
      const exported = await emulator.export();
      const copy = within((await start(turnedOn)).emulator);
      await copy.emulator.clock.freeze();
      await copy.emulator.seed(exported);
      expect(await copy.emulator.export()).toEqual(exported);
      for (const text of ["a", '{"b":1}', "c"]) expect((await copy.client.receive("orders")).text).toBe(text);
    });

    test("a sandbox has its own queues, clock, faults and log", async () => {
      const main = await begin();
      const sandbox = within(await main.emulator.sandbox());
      await sandbox.emulator.seed(seedOf(["orders"]));
      await main.emulator.faults.add({ operation: driver.sendOperation, error: driver.busyError });
      await sandbox.client.send("orders", "mine");
      await sandbox.client.receive("orders");
      await main.emulator.clock.advance("1h");
      expect([await sandbox.orders.counts(), await main.orders.counts()]).toMatchObject([
        { leased: 1 },
        { total: 0 },
      ]);
      expect(await main.emulator.requests()).toEqual([]);
      await sandbox.emulator.stop();
      await expect(sandbox.client.send("orders", "late")).rejects.toBeDefined();
    });
  });

  test("what was acknowledged outlives a kill", async () => {
    const options = { location: temporaryFolder(), ...turnedOn, seed: seedOf(["orders"]) };
    const child = spawn(process.execPath, [path.join(__dirname, "server.js"), JSON.stringify(options)]);
    afterThisTest(() => child.kill("SIGKILL"));
    const { client, orders } = within(await connect(String(await once(child.stdout, "data")).trim()));
    for (const text of ["deleted", "held", "waiting"]) await client.send("orders", text);
    await (await client.receive("orders")).remove();
    await client.receive("orders");
    // Beanstalkd promises a job's count of reserves only once it has shown it.
    if (driver.name === "beanstalkd") await orders.messages();
    child.kill("SIGKILL");
    await once(child, "exit");
    expect(await within((await start(options)).emulator).orders.messages()).toMatchObject([
      { text: "held", dequeueCount: 1 },
      { text: "waiting", dequeueCount: 0 },
    ]);
  });
});

test("a protocol's own fields are checked, and refused for the others", async () => {
  const { emulator } = await start({ toy: true } as object);
  const seed = { toy: { queues: { balls: { colour: "red" } } } };
  await emulator.seed(seed as object);
  expect(await emulator.export()).toMatchObject(seed);
  await expect(emulator.seed({ queues: seed.toy.queues } as object)).rejects.toThrow(
    "queues.balls.colour: it is for Toy queues",
  );
  await expect(start({ toy: { prot: 1 } } as object)).rejects.toThrow('There is no option "toy.prot"');
});
