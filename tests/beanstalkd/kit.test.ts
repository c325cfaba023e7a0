import { explore } from "../../src";
import { stalker } from "../support/beanstalkd";
import { start } from "../support/emulator";

const seedOf = (...messages) => ({ beanstalkd: { queues: { mail: { messages } } } });

async function begin(...messages) {
  const { emulator } = await start({ beanstalkd: true, seed: seedOf(...messages) });
  const client = await stalker(emulator.beanstalkd);
  await client.say("watch mail");
  return { emulator, client, mail: emulator.beanstalkd.queue("mail") };
}

/** Reconnects when it is cut off, and leaves a job that `handle` refuses to time out. */
function startWorker(emulator, handle) {
  let client;
  let isOn = true;
  const running = (async () => {
    while (isOn) {
      client = await stalker(emulator.beanstalkd);
      for (let reply = await client.say("watch mail"); isOn && reply !== "(closed)";) {
        const [, id, text] = /^RESERVED (\d+) \d+\r\n(.*)/s.exec((reply = await client.say("reserve"))) ?? [];
        if (id) reply = await client.say(await handle(id, text, client));
      }
      client.socket.destroy();
    }
  })();
  return () => ((isOn = false), client?.socket.destroy(), running);
}

test("a seed sets priority, time to run, burial and bytes, and an export keeps them", async () => {
  const { emulator, client, mail } = await begin(
    "plain",
    { text: "/wA=", binary: true, priority: 3, ttr: "2m" },
    { text: "stuck", buried: true, ttr: 5 },
  );
  await emulator.clock.freeze();
  expect(await mail.counts()).toEqual({ ready: 2, delayed: 0, leased: 0, buried: 1, total: 3 });
  const exported = await emulator.export();
  expect(exported.beanstalkd.queues.mail).toMatchObject({
    messages: [
      { text: "/wA=", binary: true, priority: 3, ttr: "2m" },
      { text: "plain", priority: 1024, ttr: "1m" },
      { text: "stuck", buried: true, ttr: "5s" },
    ],
  });
  expect(await client.say("reserve")).toBe("RESERVED 2 2\r\n\xff\x00");
  expect(await mail.messages({ state: "buried" })).toMatchObject([{ id: "3", priority: 1024 }]);
  expect(await mail.kick()).toBe(1);
  expect(await client.stats("stats-job 3")).toMatchObject({ state: "ready", kicks: "1", ttr: "5" });
});

test.each([
  [{ priority: -1 }, "priority: it must be a whole number from 0"],
  [{ ttr: "1500ms" }, "ttr: it must be a whole number of seconds"],
  [{ binary: true }, "the text must be base64"],
  [{ buried: true, delay: "1s" }, "a buried job cannot have a delay"],
  [{ group: "a" }, "it is for SQS messages"],
])("a seed with %j is refused", async (fields, message) => {
  const { mail } = await begin();
  await expect(mail.send({ text: "not base64!", ...fields })).rejects.toThrow(message);
});

test("a rule for reserve also hits one with a timeout, and only on its tube", async () => {
  const { emulator, client } = await begin("a");
  await emulator.faults.add({ operation: "reserve", queue: "mail", error: "INTERNAL_ERROR" });
  const other = await stalker(emulator.beanstalkd);
  expect([await client.say("reserve-with-timeout 0"), await other.say("reserve-with-timeout 0")]).toEqual([
    "INTERNAL_ERROR",
    "TIMED_OUT",
  ]);
  await expect(emulator.faults.add({ protocol: "beanstalkd", duplicate: true })).rejects.toThrow(
    "neither duplicates",
  );
});

test("clock.run takes a failing job to its burial, and its trace tells how", async () => {
  const { emulator, mail } = await begin("order 44");
  const stop = startWorker(emulator, async (id, _, client) =>
    (await client.stats(`stats-job ${id}`)).reserves === "3" ? `bury ${id} 0` : `release ${id} 0 60`,
  );
  expect(await emulator.clock.run("10m")).toMatchObject({ received: 3, released: 2, buried: 1 });
  await stop();
  await mail.kick();
  const [{ events }] = await emulator.trace("order 44");
  expect(events.map(({ type }) => type).join(" ")).toBe(
    "sent received released received released received buried kicked",
  );
});

test("the explorer drops a connection to find a double charge, and passes a worker that remembers", async () => {
  const scenario = (remembers: boolean) => async (emulator) => {
    await emulator.seed(seedOf("a", "b"));
    const charges = [];
    const stop = startWorker(emulator, (id, text) => {
      if (!remembers || !charges.includes(text)) charges.push(text);
      return `delete ${id}`;
    });
    await emulator.queue("mail").waitUntilDrained().finally(stop);
    expect(charges).toEqual(["a", "b"]);
  };
  await expect(explore(scenario(false), { beanstalkd: true })).rejects.toMatchObject({
    faults: [{ operation: "delete", effect: "failed-call" }],
  });
  expect(await explore(scenario(true), { beanstalkd: true })).toMatchObject({ exhausted: true });
});

test("a finding says whose queue it is about, where two services have one of that name", async () => {
  const { emulator, client } = await begin("a");
  await emulator.seed({ queues: ["mail"] });
  await client.say("reserve");
  await emulator.clock.advance("2m");
  await client.say("delete 1");
  expect(await emulator.findings()).toMatchObject([
    { kind: "late-delete", queue: "mail", protocol: "beanstalkd" },
  ]);
});
