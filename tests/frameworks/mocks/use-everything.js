// What each suite here does under its mocks. It needs no package, since a suite may have mocked them all.
const assert = require("node:assert/strict");
const { mkdtempSync, rmSync } = process.getBuiltinModule("node:fs");
const { tmpdir } = require("node:os");
const path = require("node:path");
const { text } = require("node:stream/consumers");

const OPTIONS = { sqs: true, beanstalkd: true, ironmq: true, seed: path.join(__dirname, "seed.yaml") };
const YEAR_OF_FAKES = 2001;

function request(url, body) {
  const headers = { "content-type": "application/x-www-form-urlencoded" };
  return new Promise((resolve, reject) =>
    require("node:http")
      .request(url, { method: body ? "POST" : "GET", headers, agent: false }, resolve)
      .on("error", reject)
      .end(body),
  );
}

async function callSqs(emulator, parameters) {
  const { sqs } = emulator;
  const response = await request(sqs.url, `QueueUrl=${sqs.queue("jobs").url}&${parameters}`);
  const answer = await text(response);
  assert.equal(response.statusCode, 200, answer);
  assert.ok(new Date(response.headers.date).getFullYear() > YEAR_OF_FAKES);
  return answer;
}

async function useHandle(emulator) {
  const orders = emulator.queue("orders");
  await orders.clear();
  await orders.send(["a", "b"]);
  assert.equal(new Set((await orders.messages()).map(({ id }) => id)).size, 2);
  assert.ok(new Date((await emulator.clock.get()).now).getFullYear() > YEAR_OF_FAKES);
  await assert.rejects(orders.waitUntilDrained({ timeout: 5 }), /not drained/);
  const sandboxes = [await emulator.sandbox(), await emulator.sandbox()];
  assert.notEqual(sandboxes[0].url, sandboxes[1].url);

  await emulator.faults.add({ latency: 5, attempts: 1 });
  await callSqs(emulator, "Action=SendMessage&MessageBody=hello");
  assert.match(await callSqs(emulator, "Action=ReceiveMessage&WaitTimeSeconds=1"), /<Body>hello</);
  // Express puts off the answer when a router has no route for the path.
  for (const page of ["/_dashboard/missing.js", "/_api/missing"])
    assert.ok((await request(new URL(page, emulator.url).href)).resume().statusCode >= 400);
}

/** `whileRunning` is called once, between a start and the first use. */
async function useEverything({ connect, explore, startEmulator }, whileRunning = () => {}) {
  const folder = mkdtempSync(path.join(tmpdir(), "queuestone-"));
  for (const location of [folder, undefined]) {
    const emulator = await startEmulator({ ...OPTIONS, location });
    if (location) whileRunning();
    await useHandle(emulator);
    await useHandle(await connect(emulator.url));
    await emulator.stop();
  }
  rmSync(folder, { recursive: true });
  const scenario = (emulator) => callSqs(emulator, "Action=SendMessage&MessageBody=hello");
  await assert.rejects(explore(scenario, OPTIONS), { name: "ExploreError", kind: "fault" });
}

module.exports = { OPTIONS, useEverything, useHandle };
