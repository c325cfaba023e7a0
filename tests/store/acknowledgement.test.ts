import { readFileSync } from "node:fs";
import { Level } from "level";
import { connect } from "../../src";
import { afterThisTest, eventually, startWithQueue, temporaryFolder } from "../support/emulator";
import { healthOf, holdWrites, interceptWrites } from "../support/folder";
import { raw } from "../support/raw";
import { startBin } from "../support/bin";
import { arn, bodies, redriveTo, startSqs } from "../support/sqs";

test.each([
  [{}, true],
  [{ fsync: false }, false],
])("with the options %j, writes wait for the disk: %s", async (options, sync) => {
  const seen = [];
  interceptWrites((write, given) => (seen.push(given), write()));
  await (await startWithQueue({ location: temporaryFolder(), ...options })).queue.sendMessage("a");
  expect(seen).toEqual([{ sync }, { sync }]);
});

test.each([
  [[], {}, "1 1"],
  [["--no-fsync"], {}, "1 0"],
  [[], { QUEUESTONE_NO_FSYNC: "true" }, "1 0"],
  [[], { QUEUESTONE_FSYNC: "false" }, "1 0"],
  [["--fsync"], { QUEUESTONE_NO_FSYNC: "true" }, "1 1"],
])("the command with %j and %j notes the batches written and synced as %s", async (args, env, noted) => {
  const { queue, cwd } = await startBin(args, { env });
  await queue.create();
  expect(readFileSync(`${cwd}/.queuestone/queuestone-data/LAST-WRITE`, "utf8").trim().slice(11)).toBe(
    process.platform === "darwin" ? "1 0" : noted,
  );
});

test.each([
  ["is written", undefined],
  ["fails", new Error("No space left on device")],
])("no endpoint, control operation or event answers before a held write %s", async (_, failure) => {
  const { emulator, service, create, send, receive } = await startSqs({ location: temporaryFolder() });
  const remote = await connect(emulator.url);
  await Promise.all([service.createQueue("orders"), create("jobs")]);
  const events = [];
  for (const handle of [emulator, remote])
    await handle.watch((event) => events.push(event), { queue: "orders" });
  const polled = receive("jobs", { WaitTimeSeconds: 20 });
  await eventually(() => expect(events.filter(({ type }) => type === "requests")).toHaveLength(2));
  events.length = 0;

  // Sandboxes have a store of their own, so one shows when the server has dealt with all that came before.
  const sandbox = await remote.sandbox();
  const watching = [];
  await sandbox.watch(({ type }) => watching.push(type));
  const settle = async () => {
    for (let tick = 0; tick < 2; tick++) {
      watching.length = 0;
      await sandbox.clock.advance("1s");
      await eventually(() => expect(watching).toContain("clock"));
    }
  };
  const release = holdWrites();
  const answers = new Map();
  const ask = (questions: Record<string, Promise<unknown>>) =>
    Object.entries(questions).map(([name, asking]) =>
      asking.then(
        () => answers.set(name, "OK"),
        (error) => answers.set(name, error.code ?? error.name),
      ),
    );
  const orders = service.getQueueClient("orders");
  const cors = [
    {
      allowedOrigins: "*",
      allowedMethods: "GET",
      allowedHeaders: "",
      exposedHeaders: "",
      maxAgeInSeconds: 5,
    },
  ];
  const changes = ask({
    put: orders.sendMessage("a"),
    sqsSend: send("jobs", "a"),
    polled,
    create: emulator.queue("fresh").create(),
    properties: service.setProperties({ cors }),
    advance: remote.clock.advance("1s"),
  });
  await settle();
  const succeeded = (reply) => (reply.status < 500 ? reply : Promise.reject({ code: reply.outcome }));
  const looks = ask({
    peek: orders.peekMessages(),
    missing: service.getQueueClient("missing").peekMessages(),
    preflight: raw(emulator.url, "OPTIONS", "/orders", {
      headers: { origin: "http://a", "access-control-request-method": "GET" },
    }).then(succeeded),
    wrongKey: raw(emulator.url, "GET", "/orders/messages", { key: "AAAA" }).then(succeeded),
    counts: emulator.queue("orders").counts(),
    conflict: remote.queue("fresh").create(),
    wait: emulator.queue("orders").waitFor(),
    exported: remote.export(),
    clock: emulator.clock.get(),
    health: healthOf(emulator).then(({ status }) => status === "ok" || Promise.reject({ code: status })),
  });
  await settle();
  expect([answers, events]).toEqual([new Map(), []]);

  release(failure);
  await Promise.all([...changes, ...looks]);
  const arrivals = () => events.filter(({ type }) => type === "message");
  if (failure) {
    await settle();
    expect(arrivals()).toEqual([]);
    for (const name of ["create", "conflict", "counts", "wait", "clock"])
      expect(answers.get(name)).toBe("Unavailable");
    expect(answers.get("health")).toBe("failing");
  } else {
    await eventually(() => expect(arrivals()).toHaveLength(2));
    expect([...answers].filter(([, answer]) => answer !== "OK").sort()).toEqual([
      ["conflict", "Conflict"],
      ["missing", "QueueNotFound"],
    ]);
  }
});

test("a request that waits on a slow write does not land in the log after a reset", async () => {
  const { emulator, queue } = await startWithQueue({ location: temporaryFolder() });
  const sandbox = await emulator.sandbox();
  const release = holdWrites();
  const sending = queue.sendMessage("slow");
  await eventually(() => expect(Level.prototype.batch).toHaveBeenCalled());
  const resetting = emulator.reset();
  // By the end of a call that came later, the reset has been decided.
  await sandbox.queues();
  release();
  await Promise.all([sending, resetting]);
  expect([await emulator.requests(), (await emulator.transactions()).total]).toEqual([[], 0]);
});

test("a read error in a move task is logged, and the task carries on", async () => {
  const { emulator, sqs, create, receive, log } = await startSqs({ location: temporaryFolder() });
  await emulator.clock.freeze();
  await create("dead");
  await create("jobs", { RedrivePolicy: redriveTo("dead") });
  await emulator.seed({ sqs: { queues: { dead: { messages: [{ text: "a", deadLetteredFrom: "jobs" }] } } } });
  const read = jest.spyOn(Level.prototype, "getSync").mockImplementation(() => {
    throw new Error("IO error: Too many open files");
  });
  afterThisTest(() => read.mockRestore());
  await sqs.startMessageMoveTask({ SourceArn: arn("dead") });
  await emulator.clock.advance("1s");
  expect(log).toContainEqual(expect.stringMatching(/^warning .*Too many open files/));
  read.mockRestore();
  await emulator.clock.advance("1m");
  expect(bodies(await receive("jobs"))).toEqual(["a"]);
});
