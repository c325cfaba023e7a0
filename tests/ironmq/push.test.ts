import { Level } from "level";
import { connect, explore } from "../../src";
import { processBudget } from "../../src/engine/budget";
import { startBin } from "../support/bin";
import { afterThisTest, eventually, STORES, temporaryFolder } from "../support/emulator";
import { callerOf, startIron, startSubscriber } from "./support";

/** The queue "q", with a subscriber at /NAME for each name. */
async function begin(answer?, { names = ["one"], type = "multicast", options = {}, ...push }: Settings = {}) {
  const [iron, subscriber] = [await startIron(options), await startSubscriber(answer)];
  const subscribers = names.map((name) => ({ name, url: `${subscriber.url}/${name}` }));
  await iron.ok("PUT", "/q", { queue: { type, push: { subscribers, ...push } } });
  const statuses = async (id: string) => (await iron.ok("GET", `/q/messages/${id}/subscribers`)).subscribers;
  const size = async () => (await iron.ok("GET", "/q")).queue.size;
  return { ...iron, ...subscriber, statuses, size };
}

interface Settings {
  names?: string[];
  type?: string;
  options?: object;
  retries?: number;
  error_queue?: string;
}

test("a push has the bare body and its headers, and stays readable", async () => {
  const { emulator, ok, url, pushes, statuses, size } = await begin();
  const headers = { "content-type": "application/json", Both: "subscriber" };
  await ok("POST", "/q/subscribers", { subscribers: [{ name: "one", url, headers }] });
  const { ids } = await ok("POST", "/q/webhook", "héllo", {
    "X-Subscribers-Both": "message",
    "X-Subscribers-Host": "x",
  });
  await emulator.ironmq.queue("q").waitUntilDrained();
  expect(pushes).toMatchObject([
    {
      body: "héllo",
      headers: {
        "content-type": "application/json",
        both: "message",
        host: new URL(url).host,
        "user-agent": "IronMQ Pusherd",
        "iron-message-id": ids[0],
        "iron-subscriber-name": "one",
      },
    },
  ]);
  expect(await statuses(ids[0])).toMatchObject([
    {
      status: "deleted",
      tries: 1,
      retries_remaining: 3,
      status_code: 200,
      last_try_at: expect.stringMatching(/:\d\dZ$/),
    },
  ]);
  expect([(await ok("GET", `/q/messages/${ids[0]}`)).message.body, await size()]).toEqual(["héllo", 0]);
});

test.each(STORES)(
  "multicast retries only the failed, then tells the error queue, on $store",
  async ({ options }) => {
    const settings = { names: ["good", "bad"], retries: 2, error_queue: "errors", options: options() };
    const { emulator, post, reserve, url, pushes, statuses } = await begin(
      ({ path }) => (path === "/bad" ? 500 : 204),
      settings,
    );
    const [id] = await post("q", "a");
    await emulator.clock.run("119s");
    expect(pushes.map(({ path }) => path).sort()).toEqual(["/bad", "/bad", "/good"]);
    await emulator.clock.run("1h");
    expect(await statuses(id)).toMatchObject([
      { status: "deleted", tries: 1 },
      { status: "error", tries: 3, retries_remaining: 0 },
    ]);
    expect(JSON.parse((await reserve("errors"))[0].body)).toEqual({
      source_msg_id: id,
      body: "a",
      headers: {},
      subscribers: [{ name: "bad", url: `${url}/bad`, code: 500, msg: "500 Internal Server Error" }],
    });
  },
);

test("unicast goes on to the next subscriber at once, and stops at a success", async () => {
  const settings = { type: "unicast", names: ["bad", "good", "also"] };
  const { emulator, post, pushes } = await begin(({ path }) => (path === "/bad" ? 404 : 200), settings);
  await post("q", "a", "b", "c");
  await emulator.ironmq.queue("q").waitUntilDrained();
  expect(
    pushes
      .filter(({ path }) => path !== "/bad")
      .map(({ body }) => body)
      .sort(),
  ).toEqual(["a", "b", "c"]);
  expect(pushes).toHaveLength(4);
});

test("a 202 is pushed again until its latest URL is deleted", async () => {
  const { emulator, call, post, pushes, size } = await begin(() => 202, { retries: 1 });
  await post("q", "a");
  await emulator.clock.run("90s");
  const paths = pushes.map(({ headers }) => headers["iron-subscriber-message-url"].split("/queues")[1]);
  expect([(await call("DELETE", paths[0])).status, await size()]).toEqual([403, 1]);
  expect([(await call("DELETE", paths[1])).status, await size()]).toEqual([200, 0]);
});

test("an acknowledgement may come before the 202", async () => {
  const { emulator, ok, post, pushes } = await begin(async ({ headers }) => {
    await ok("DELETE", headers["iron-subscriber-message-url"].split("/queues")[1]);
    return 202;
  });
  await post("q", "a");
  await emulator.clock.run("1h");
  expect(pushes).toHaveLength(1);
});

test.each([false, true])(
  "the clock runs through a delay and a hundred retries (fake timers: %s)",
  async (isFake) => {
    const { emulator, ok, pushes, size } = await begin(() => 503, { retries: 100 });
    await ok("POST", "/q/messages", { messages: [{ body: "a", delay: 60 }] });
    if (isFake) jest.useFakeTimers();
    await emulator.clock.run("101m", isFake ? { timers: jest } : {}).finally(jest.useRealTimers);
    expect([pushes.length, await size()]).toEqual([101, 0]);
  },
);

test("traces and logs show each answer, and no secret of a subscriber", async () => {
  const { emulator, ok, post, port, log } = await begin((_, response) => void response.destroy());
  const subscriber = {
    name: "one",
    url: `http://u:hush@127.0.0.1:${port}/hush?k=hush`,
    headers: { Key: "hush" },
  };
  await ok("PUT", "/q/subscribers", { subscribers: [subscriber] });
  await post("q", "traced");
  await emulator.clock.run("61s");
  const [trace] = await emulator.trace("traced");
  const attempt = { subscriber: "one", outcome: "No answer: ECONNRESET" };
  expect(trace.events.filter(({ type }) => type === "pushed")).toMatchObject([attempt, attempt]);
  expect(JSON.stringify([trace, log, await emulator.requests()])).not.toContain("hush");
});

test("a queue may subscribe, and a circle of them ends", async () => {
  const { emulator, ok, post } = await startIron();
  const feeding = (...names) => ({
    queue: { push: { retries: 0, subscribers: names.map((name) => ({ name, url: `ironmq:///${name}` })) } },
  });
  await ok("PUT", "/a", feeding("b", "end"));
  await ok("PUT", "/b", feeding("a"));
  await post("a", "round");
  await emulator.clock.run("1h");
  expect((await ok("GET", "/end")).queue.size).toBe(4);
});

test("a subscriber that hangs holds few connections, and delays no other queue, no clock and no reset", async () => {
  const { emulator, ok, post, url, pushes, received } = await begin(({ path }) => path === "/fast" && 200);
  await post("q", ...Array(20).fill("slow"));
  await received(8);
  await emulator.clock.advance("1h");
  await ok("PUT", "/other", { queue: { push: { subscribers: [{ name: "s", url: `${url}/fast` }] } } });
  await post("other", "quick");
  await emulator.ironmq.queue("other").waitUntilDrained();
  expect(pushes).toHaveLength(9);
  await emulator.reset();
  expect(await emulator.queues()).toEqual([]);
});

test.each([
  [{ error: "ServiceUnavailable" }, 1],
  [{ reset: true }, 1],
  [{ dropResponse: true }, 2],
  [{ duplicate: true }, 2],
])("the fault %j on a push leaves %i delivered", async (effect, count) => {
  const { emulator, post, pushes, size } = await begin();
  await emulator.faults.add({ operation: "Push", attempts: 1, ...effect });
  await post("q", "a");
  await emulator.clock.run("5m");
  expect([pushes.length, await size(), (await emulator.faults.list())[0].hits]).toEqual([count, 0, 1]);
});

test("a duplicate comes with no time passing", async () => {
  const { emulator, post, pushes } = await begin();
  await emulator.faults.add({ operation: "Push", duplicate: true });
  await post("q", "a");
  await emulator.ironmq.queue("q").waitUntilDrained();
  expect(pushes).toHaveLength(2);
});

test("a post that could not be stored is not pushed, and pushing goes on once the disk works", async () => {
  const { emulator, ok, post, pushes, size } = await begin(undefined, {
    options: { location: temporaryFolder() },
  });
  await ok("POST", "/q/messages", { messages: [{ body: "earlier", delay: 60 }] });
  const fullDisk = { put() {}, del() {}, write: () => Promise.reject(new Error("No space left on device")) };
  const batch = jest.spyOn(Level.prototype, "batch").mockReturnValue(fullDisk as never);
  afterThisTest(() => batch.mockRestore());
  await expect(post("q", "refused")).rejects.toThrow("No space left");
  batch.mockRestore();
  await eventually(size);
  await emulator.clock.run("2m");
  expect(pushes).toMatchObject([{ body: "earlier" }]);
});

test("a sandbox pushes a seed on its own clock", async () => {
  const { emulator, url, pushes } = await begin();
  const sandbox = await emulator.sandbox();
  const settings = { push: { subscribers: [{ name: "s", url }] } };
  await sandbox.seed({
    ironmq: { queues: { q: { settings, messages: [{ text: "a", delay: "1h", pushHeaders: { K: "v" } }] } } },
  });
  await emulator.clock.run("2h");
  expect(pushes).toEqual([]);
  await sandbox.clock.run("2h");
  expect(pushes).toMatchObject([{ body: "a", headers: { k: "v" } }]);
});

test("the explorer delivers a push twice", async () => {
  const { url, pushes } = await startSubscriber();
  const counts: number[] = [];
  const scenario = async (emulator) => {
    pushes.length = 0;
    const settings = { push: { subscribers: [{ name: "s", url }] } };
    await emulator.seed({ ironmq: { queues: { q: { settings, messages: ["a"] } } } });
    await emulator.ironmq.queue("q").waitUntilDrained();
    counts.push(pushes.length);
  };
  expect(await explore(scenario, { ironmq: true, maxFaults: 1 })).toMatchObject({ exhausted: true });
  // Under a lost reply, and under a duplicate.
  expect(counts.filter((count) => count !== 1)).toEqual([2, 2]);
});

test("after a kill, a push under way is made again, and one that was done is not", async () => {
  let isUp = false;
  const { url, pushes, received } = await startSubscriber(({ path, body }) =>
    isUp || path === "/good" ? 200 : body === "retrying" && 500,
  );
  const args = ["--ironmq-port", "0", "--location", temporaryFolder()];
  const boot = async () => {
    const bin = await startBin(args);
    const emulator = await connect(bin.origin);
    return { bin, emulator, ...callerOf(emulator.ironmq) };
  };
  const first = await boot();
  await first.ok("PUT", "/q", {
    queue: { push: { subscribers: ["good", "bad"].map((name) => ({ name, url: `${url}/${name}` })) } },
  });
  await first.post("q", "retrying");
  await first.emulator.clock.run("1s");
  await first.post("q", "under way");
  await received(4);
  await first.bin.kill();

  isUp = true;
  pushes.length = 0;
  await (await boot()).emulator.clock.run("2m");
  expect(pushes.map(({ path, body }) => `${body} ${path}`).sort()).toEqual([
    "retrying /bad",
    "under way /bad",
    "under way /good",
  ]);
});

test("delivered messages take little memory, over all queues and restarts, and the latest stay readable", async () => {
  const options = { location: temporaryFolder() };
  const { url } = await startSubscriber();
  const freeBytes = processBudget.stored.freeBytes;
  const paths: string[] = [];
  for (const queue of ["first", "second", "third"]) {
    const { emulator, ok, call, post } = await startIron(options);
    await ok("PUT", `/${queue}`, {
      queue: { type: "multicast", push: { subscribers: [{ name: "s", url }] } },
    });
    for (let count = 0; count < 20; count++)
      paths.push(`/${queue}/messages/${(await post(queue, "a".repeat(200_000)))[0]}`);
    await emulator.ironmq.queue(queue).waitUntilDrained();
    expect(freeBytes - processBudget.stored.freeBytes).toBeLessThan(17 * 2 ** 20);
    expect((await ok("GET", paths.at(-1))).message.body).toHaveLength(200_000);
    expect((await call("GET", paths[0])).status).toBe(queue === "first" ? 200 : 404);
    await emulator.stop();
  }
});
