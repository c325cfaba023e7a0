// Usage: npm run soak:churn [-- MINUTES]. Checks that steady load on every protocol leaves memory and disk flat, and that
// an idle server uses no CPU.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");
const { measure, repeat, textsOf } = require("./load");
const { startAll } = require("./protocols");
const { newFolder } = require("./servers");

const MINUTES = Number(process.argv[2] ?? 10);
const ROUNDS_PER_MINUTE = 12;
/** A compaction briefly holds its input and its output, and a slower look would see those peaks only by chance. */
const SAMPLE_INTERVAL_MS = 20;
const MAX_GROWTH = 1.25;
/** V8 gives memory back once, about half a minute after a load ends. */
const SETTLE_SECONDS = 60;
const IDLE_SECONDS = 30;

function diskMegabytes(folder) {
  const sizeOf = (name) => fs.statSync(path.join(folder, name), { throwIfNoEntry: false })?.size ?? 0;
  return fs.readdirSync(folder, { recursive: true }).reduce((total, name) => total + sizeOf(name), 0) / 1e6;
}

async function main() {
  const folder = newFolder();
  const server = await startAll(folder);
  const { targets } = server;
  const nextText = textsOf(256);
  await repeat(targets[0], 1, (client) => client.createQueue("expiring"));
  for (const target of targets) {
    await repeat(target, 1, (client) => client.createQueue("bench"));
    await repeat(target, 10_000, (client) => client.put("bench", nextText()));
  }

  const peaks = [];
  for (let minute = 1; minute <= MINUTES; minute++) {
    const peak = { minute, rate: 0, memory: 0, disk: 0 };
    const sampling = setInterval(() => {
      peak.memory = Math.max(peak.memory, server.megabytes("RssAnon"));
      peak.disk = Math.max(peak.disk, diskMegabytes(folder));
    }, SAMPLE_INTERVAL_MS);
    for (let round = 0; round < ROUNDS_PER_MINUTE; round++) {
      await repeat(targets[0], 500, (client) => client.put("expiring", nextText(), { messagettl: 5 }));
      const loads = targets.map((target) => measure(target, { connections: 8 }, 60_000 / ROUNDS_PER_MINUTE));
      for (const { rate } of await Promise.all(loads)) peak.rate += rate / ROUNDS_PER_MINUTE;
    }
    clearInterval(sampling);
    peaks.push(peak);
    console.log(
      `Minute ${minute}: ${peak.rate.toFixed(0)}/s, memory ${peak.memory.toFixed(0)} MB, disk ${peak.disk.toFixed(0)} MB`,
    );
  }

  await sleep(SETTLE_SECONDS * 1000);
  const cpuBefore = server.cpuSeconds();
  await sleep(IDLE_SECONDS * 1000);
  const idleShare = (server.cpuSeconds() - cpuBefore) / IDLE_SECONDS;
  console.log(
    `Idle: ${(idleShare * 100).toFixed(2)}% of a core, disk ${diskMegabytes(folder).toFixed(0)} MB`,
  );
  await server.stop();

  for (const field of ["memory", "disk"]) {
    const halves = [peaks.slice(0, MINUTES / 2), peaks.slice(MINUTES / 2)];
    const [early, late] = halves.map((half) => Math.max(...half.map((peak) => peak[field])));
    assert.ok(late <= early * MAX_GROWTH, `${field} grew from ${early} MB to ${late} MB`);
  }
  assert.ok(idleShare < 0.005, "the idle server used CPU");
}

main();
