const assert = require("node:assert/strict");
const { randomBytes } = require("node:crypto");
const fs = require("node:fs");

const ROUNDS = 5;
const ROUND_MS = 1500;
const MAX_STOLEN_SHARE = 0.03;
const MAX_TRIES = 6;

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Random, so that the store's compression does not flatter it. */
function textsOf(bytes) {
  const pool = randomBytes(bytes + 2 ** 20).toString("base64");
  return () => pool.substr(Math.floor(Math.random() * 2 ** 20), bytes);
}

async function withClients({ Client, port }, connections, work) {
  const clients = Array.from({ length: connections }, () => new Client(port));
  try {
    await Promise.all(clients.map(work));
  } finally {
    for (const client of clients) client.close();
  }
}

/** Does `job(client, index)` `count` times over 32 connections. */
function repeat(target, count, job) {
  let next = 0;
  return withClients(target, 32, async (client) => {
    while (next < count) await job(client, next++);
  });
}

/** Each connection puts `batch` messages, gets as many and deletes them, over and over for `durationMs`. */
async function measure(
  target,
  { connections = 32, bytes = 256, batch = 1, queueFor = () => "bench" },
  durationMs,
) {
  const nextText = textsOf(bytes);
  const latencies = [];
  const timed = async (request) => {
    const sentAt = performance.now();
    const result = await request;
    latencies.push(performance.now() - sentAt);
    return result;
  };
  const startedAt = performance.now();
  await withClients(target, connections, async (client) => {
    while (performance.now() - startedAt < durationMs) {
      const queue = queueFor();
      for (let sent = 0; sent < batch; sent++) await timed(client.put(queue, nextText()));
      const messages = await timed(client.get(queue, batch));
      assert.equal(messages.length, batch);
      for (const message of messages) {
        assert.equal(message.text.length, bytes);
        await timed(client.delete(queue, message));
      }
    }
  });
  const rate = (latencies.length * 1000) / (performance.now() - startedAt);
  return { rate, p99: Float64Array.from(latencies).sort()[Math.floor(latencies.length * 0.99)] };
}

/** The machine's CPU time so far, and the part of it that a hypervisor gave to others. */
function cpuTicks() {
  const ticks = fs.readFileSync("/proc/stat", "utf8").split("\n", 1)[0].split(/ +/).slice(1, 9).map(Number);
  return { total: ticks.reduce((sum, count) => sum + count), stolen: ticks[7] };
}

/** Repeats a round while much CPU is stolen, and keeps the least disturbed, whatever its result. */
async function undisturbed(run) {
  let best;
  for (let tries = 0; tries < MAX_TRIES && !(best?.stolen <= MAX_STOLEN_SHARE); tries++) {
    const before = cpuTicks();
    const result = await run();
    const after = cpuTicks();
    const stolen = (after.stolen - before.stolen) / (after.total - before.total);
    if (!best || stolen < best.stolen) best = { ...result, stolen };
  }
  return best;
}

/** Warms each target up, then lets them take turns. Gives each one's median rate and median p99. */
async function alternate(targets, workload = {}) {
  const rounds = targets.map(() => []);
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [index, target] of targets.entries()) {
      const result = await (round === 0
        ? measure(target, workload, ROUND_MS)
        : undisturbed(() => measure(target, workload, ROUND_MS)));
      if (round > 0) rounds[index].push(result);
    }
  }
  return rounds.map((results) => ({
    rate: median(results.map(({ rate }) => rate)),
    p99: median(results.map(({ p99 }) => p99)),
    stolen: median(results.map(({ stolen }) => stolen)),
  }));
}

module.exports = { MAX_STOLEN_SHARE, ROUNDS, alternate, measure, median, repeat, textsOf, withClients };
