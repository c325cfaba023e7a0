// Usage: npm run bench [-- SCENARIO...]. Prints a Markdown table; docs/performance.md explains it.
const assert = require("node:assert/strict");
const os = require("node:os");
const { setTimeout: sleep } = require("node:timers/promises");
const { AzureClient } = require("./azure-client");
const { BeanstalkdClient } = require("./beanstalkd-client");
const { alternate, MAX_STOLEN_SHARE, median, repeat, ROUNDS, textsOf } = require("./load");
const { startBeanstalkd } = require("./real-beanstalkd");
const { newFolder, startAzurite, startFauxqs, startQueuestone } = require("./servers");
const { FifoClient, SqsClient } = require("./sqs-client");

const number = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 3 });
const speed = ({ rate, p99, stolen }) =>
  `${number(rate)}/s, p99 ${number(p99)} ms${stolen > MAX_STOLEN_SHARE ? ` (${Math.round(stolen * 100)}% stolen)` : ""}`;
const row = (...cells) => console.log(`| ${[...cells, "", "", "", ""].slice(0, 5).join(" | ")} |`);
const verdict = (target, isMet) => `${target}${isMet ? "" : " (missed)"}`;

function compareSpeed(label, [ours, theirs], { against = "", atLeast } = {}) {
  const ratio = ours.rate / theirs.rate;
  row(
    label,
    speed(ours),
    against + speed(theirs),
    number(ratio),
    atLeast ? verdict(`≥ ${atLeast}`, ratio >= atLeast) : "",
  );
}

function compareCost(label, unit, [ours, theirs], atMost) {
  const ratio = ours / theirs;
  row(
    label,
    `${number(ours)} ${unit}`,
    `${number(theirs)} ${unit}`,
    number(ratio),
    verdict(`≤ ${atMost}`, ratio <= atMost),
  );
}

function reportCost(label, value, unit, limit) {
  row(label, `${number(value)} ${unit}`, "", "", limit ? verdict(`< ${limit} ${unit}`, value < limit) : "");
}

/** A server with the queue "bench", holding `waiting` messages. */
async function prepared(starting, { Client = AzureClient, waiting = 0, bytes = 256 } = {}) {
  const target = { ...(await starting), Client };
  const nextText = textsOf(bytes);
  await repeat(target, 1, (client) => client.createQueue("bench"));
  await repeat(target, waiting, (client) => client.put("bench", nextText()));
  return target;
}

async function race(targets, workload) {
  const results = await alternate(targets, workload);
  for (const target of targets) await target.stop();
  return results;
}

async function againstAzurite(label, { workload, waiting, flags, atLeast } = {}) {
  const targets = [
    await prepared(startQueuestone({ flags }), { waiting }),
    await prepared(startAzurite(), { waiting }),
  ];
  compareSpeed(label, await race(targets, workload), { atLeast });
}

const BEANSTALKD = ["--beanstalkd-port", "0"];
const startSqs = () => startQueuestone({ flags: ["--sqs-port", "0"] });

const SCENARIOS = {
  empty: () => againstAzurite("Put, get, delete", { atLeast: 7 }),
  backlog: () => againstAzurite("With 10,000 waiting", { waiting: 10_000, atLeast: 300 }),

  async million() {
    const folder = newFolder();
    const deep = await prepared(startQueuestone({ folder }), { waiting: 1_000_000 });
    const empty = await prepared(startQueuestone());
    compareSpeed("With 1,000,000 waiting", await alternate([deep, empty]), {
      against: "ours, empty: ",
      atLeast: 0.7,
    });
    reportCost("Anonymous memory with 1,000,000", deep.megabytes("RssAnon"), "MB", 600);
    await Promise.all([deep.stop(), empty.stop()]);
    const restarted = await prepared(startQueuestone({ folder }));
    await repeat(restarted, 1, async (client) => assert.equal(await client.count("bench"), 1_000_000));
    reportCost("Restart after a kill with 1,000,000", restarted.startMs / 1000, "s", 8);
    await restarted.stop();
  },

  async start() {
    const samples = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      for (const [index, start] of [startQueuestone, startAzurite].entries()) {
        const server = await start();
        await sleep(2000);
        samples[index].push({ ms: server.startMs, megabytes: server.megabytes("VmRSS") });
        await server.stop();
      }
    }
    const medians = (field) => samples.map((taken) => median(taken.map((sample) => sample[field])));
    compareCost("Spawn to ready line", "ms", medians("ms"), 0.2);
    compareCost("Idle resident memory", "MB", medians("megabytes"), 0.55);
  },

  async library() {
    const { startEmulator } = require("..");
    const times = [];
    for (let round = 0; round < 101; round++) {
      const startedAt = performance.now();
      await (await startEmulator()).stop();
      times.push(performance.now() - startedAt);
    }
    reportCost("`startEmulator()` and `stop()`, warm", median(times), "ms", 10);
  },

  single: () => againstAzurite("One connection", { workload: { connections: 1 } }),
  batches: () => againstAzurite("Gets of 32", { workload: { batch: 32 } }),
  large: () => againstAzurite("64 KiB messages", { workload: { bytes: 65_536 } }),

  async queues() {
    const targets = [await prepared(startQueuestone()), await prepared(startAzurite())];
    for (const target of targets)
      await repeat(target, 10_000, (client, index) => client.createQueue(`queue-${index}`));
    compareSpeed(
      "Over 10,000 queues",
      await race(targets, { queueFor: () => `queue-${Math.floor(Math.random() * 10_000)}` }),
    );
  },

  unsynced: () => againstAzurite("With `--no-fsync`", { flags: ["--no-fsync"] }),

  async bodies() {
    const server = await prepared(startQueuestone(), { waiting: 20_000, bytes: 65_536 });
    reportCost("Anonymous memory with 20,000 × 64 KiB (1,311 MB)", server.megabytes("RssAnon"), "MB");
    await server.stop();
  },

  async sqs() {
    const targets = [
      await prepared(startSqs(), { Client: SqsClient }),
      await prepared(startFauxqs(), { Client: SqsClient }),
    ];
    compareSpeed("SQS send, receive, delete", await race(targets), { against: "fauxqs: ", atLeast: 2 });
  },

  async beanstalkd() {
    for (const [where, ours, theirs] of [
      ["in memory", ["--in-memory"], () => []],
      ["both syncing", [], () => ["-b", newFolder(), "-f0"]],
    ]) {
      for (const connections of [1, 16]) {
        const starts = [startQueuestone({ flags: [...BEANSTALKD, ...ours] }), startBeanstalkd(theirs())];
        const targets = await Promise.all(
          starts.map((starting) => prepared(starting, { Client: BeanstalkdClient })),
        );
        compareSpeed(`Beanstalkd on ${connections}, ${where}`, await race(targets, { connections }), {
          against: "beanstalkd: ",
          atLeast: connections === 16 && ours.length === 0 ? 1 : undefined,
        });
      }
    }
  },

  async jobs() {
    const start = (waiting) =>
      prepared(startQueuestone({ flags: BEANSTALKD }), { Client: BeanstalkdClient, waiting });
    compareSpeed(
      "Beanstalkd with 1,000,000 waiting",
      await race([await start(1_000_000), await start(0)], { connections: 16 }),
      {
        against: "ours, empty: ",
        atLeast: 0.8,
      },
    );
  },

  async fifo() {
    const deep = await prepared(startSqs(), { Client: FifoClient, waiting: 100_000 });
    const empty = await prepared(startSqs(), { Client: FifoClient });
    compareSpeed("FIFO with 100,000 in 10,000 groups", await race([deep, empty]), {
      against: "ours, empty: ",
      atLeast: 0.7,
    });
  },
};

async function main(names) {
  const unknown = names.find((name) => !Object.hasOwn(SCENARIOS, name));
  if (unknown) throw new Error(`No scenario "${unknown}". There are: ${Object.keys(SCENARIOS).join(", ")}`);
  console.log(
    `${os.availableParallelism()} × ${os.cpus()[0].model} (${os.arch()}), Node ${process.version}\n`,
  );
  row("Measure", "Queuestone", "Peer", "Ratio", "Target");
  row(...Array(5).fill("---"));
  for (const name of names.length > 0 ? names : Object.keys(SCENARIOS)) await SCENARIOS[name]();
}

main(process.argv.slice(2));
