// Usage: npm run bench [-- SCENARIO...]. Prints a Markdown table; docs/performance.md explains it.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { once } = require("node:events");
const net = require("node:net");
const os = require("node:os");
const path = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");
const { AzureClient } = require("./azure-client");
const { BeanstalkdClient } = require("./beanstalkd-client");
const { timeDashboard } = require("./dashboard");
const { timeSearches } = require("./explorer");
const { timeCreation, timeInterfaces, urlOf } = require("./interfaces");
const { IronmqClient } = require("./ironmq-client");
const { alternate, MAX_STOLEN_SHARE, median, repeat, ROUNDS, textsOf } = require("./load");
const { startBeanstalkd } = require("./real-beanstalkd");
const { AzureSdkClient, SqsSdkClient } = require("./sdk-clients");
const {
  newFolder,
  startAzurite,
  startBareHttpServer,
  startBareServer,
  startFauxqs,
  startQueuestone,
} = require("./servers");
const { FifoClient, SqsClient } = require("./sqs-client");
const { OPERATIONS, stallDuring } = require("./stalls");
const { timeWorkers } = require("./workers");

const ROOT = path.join(__dirname, "..");

const number = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 3 });
const speed = ({ rate, p99, stolen }) =>
  `${number(rate)}/s, p99 ${number(p99)} ms${stolen > MAX_STOLEN_SHARE ? ` (${Math.round(stolen * 100)}% stolen)` : ""}`;
const row = (...cells) => console.log(`| ${[...cells, "", "", "", ""].slice(0, 5).join(" | ")} |`);
const bothSizes = (times) => times.map(number).join(" / ");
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
const startSqs = (flags = []) => startQueuestone({ flags: ["--sqs-port", "0", ...flags] });
const startIronmq = () => startQueuestone({ flags: ["--ironmq-port", "0"] });

/** The median time that a Node process takes to run this, in milliseconds. */
function timeOfProcesses(...sources) {
  const times = sources.map(() => []);
  for (let round = 0; round < 21; round++) {
    for (const [index, source] of sources.entries()) {
      const startedAt = performance.now();
      execFileSync(process.execPath, ["-e", source], { cwd: ROOT });
      times[index].push(performance.now() - startedAt);
    }
  }
  return times.map(median);
}

const SDKS = {
  Azure: { startPeer: startAzurite, against: "", Raw: AzureClient, Client: AzureSdkClient },
  AWS: { startPeer: startFauxqs, against: "fauxqs: ", Raw: SqsClient, Client: SqsSdkClient },
};

async function throughSdk(name, start, { prefix = "", atLeast } = {}) {
  const { startPeer, against, Raw, Client } = SDKS[name];
  for (const [size, bytes] of [
    ["256 bytes", 256],
    ["60 KB", 60_000],
  ]) {
    const targets = [await prepared(start(), { Client: Raw }), await prepared(startPeer(), { Client: Raw })];
    const results = await race(
      targets.map((target) => ({ ...target, Client })),
      { connections: 1, bytes },
    );
    const label = `${prefix}Through the ${name} SDK, in memory, one connection, ${size}`;
    compareSpeed(label, results, { against, atLeast });
  }
}

/** The megabytes that 400,000 messages add to a server, when the control API gets `perSend` at a time. */
async function memoryOfSends(perSend) {
  const folder = newFolder();
  const server = await startQueuestone({ folder });
  const emulator = await require("..").connect(urlOf(server));
  await emulator.seed({ queues: ["large"] });
  const before = server.megabytes("VmRSS");
  for (let sent = 0; sent < 400_000; sent += perSend)
    await emulator.queue("large").send(Array(perSend).fill("x"));
  const [peak, afterwards] = ["VmHWM", "VmRSS"].map((field) => server.megabytes(field) - before);
  await server.stop();
  const next = await startQueuestone({ folder });
  const restarted = next.megabytes("VmRSS") - before;
  await next.stop();
  return { peak, afterwards, restarted };
}

const SCENARIOS = {
  empty: () => againstAzurite("On disk, syncing", { atLeast: 7.5 }),
  memory: () => againstAzurite("In memory", { flags: ["--in-memory"], atLeast: 10 }),
  single: () =>
    againstAzurite("In memory, one connection", {
      flags: ["--in-memory"],
      workload: { connections: 1 },
      atLeast: 5,
    }),

  async syncing() {
    const targets = [
      await prepared(startQueuestone()),
      await prepared(startQueuestone({ flags: ["--no-fsync"] })),
    ];
    compareSpeed("On disk, syncing, one connection", await race(targets, { connections: 1 }), {
      against: "ours, `--no-fsync`: ",
    });
  },

  backlog: () => againstAzurite("With 10,000 waiting", { waiting: 10_000, atLeast: 300 }),

  async million() {
    const folder = newFolder();
    const deep = await prepared(startQueuestone({ folder }), { waiting: 1_000_000 });
    const empty = await prepared(startQueuestone());
    compareSpeed("With 1,000,000 waiting", await alternate([deep, empty]), {
      against: "ours, empty: ",
      atLeast: 0.85,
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
    compareCost("Idle resident memory", "MB", medians("megabytes"), 0.46);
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
    const program = `require(".").startEmulator({ seed: { queues: { orders: { messages: ["a"] } } } }).then((it) => it.stop())`;
    compareCost(
      "A process that seeds the library and stops, beside bare Node",
      "ms",
      timeOfProcesses(program, ""),
      3,
    );
  },

  size() {
    const project = newFolder();
    const npm = (cwd, ...args) =>
      execFileSync("npm", [...args, "--silent"], { cwd, encoding: "utf8" }).trim();
    npm(
      project,
      "install",
      "--prefix",
      project,
      path.join(project, npm(ROOT, "pack", "--pack-destination", project)),
    );
    const kibibytes = parseInt(execFileSync("du", ["-sk", "node_modules"], { cwd: project }));
    reportCost("Installed size", (kibibytes * 1024) / 1e6, "MB", 23);
  },

  async stalls() {
    for (const [label, prepare] of Object.entries(OPERATIONS))
      reportCost(`Another client's longest wait during ${label}`, await stallDuring(prepare), "ms", 100);
  },

  async request() {
    const inOne = await memoryOfSends(400_000);
    const inMany = await memoryOfSends(1000);
    reportCost("Peak memory added by one control send of 400,000 (1.6 MB)", inOne.peak, "MB");
    reportCost("Memory that they take after 400 sends of 1,000", inMany.afterwards, "MB");
    reportCost("Memory that they take after a restart", inOne.restarted, "MB");
    reportCost(
      "That peak, beyond what they take after small sends",
      inOne.peak - inMany.afterwards,
      "MB",
      30,
    );
  },

  async create() {
    const { command, api, start } = await timeCreation();
    reportCost("The command's start", start, "ms");
    compareCost(
      "`queuestone create` of 2,000 without its start, beside the API",
      "ms",
      [command - start, api],
      2,
    );
  },

  batches: () => againstAzurite("Gets of 32", { workload: { batch: 32 } }),
  large: () => againstAzurite("64 KiB messages", { workload: { bytes: 65_536 }, atLeast: 4 }),

  async queues() {
    const targets = [await prepared(startQueuestone()), await prepared(startAzurite())];
    for (const target of targets)
      await repeat(target, 10_000, (client, index) => client.createQueue(`queue-${index}`));
    compareSpeed(
      "Over 10,000 queues",
      await race(targets, { queueFor: () => `queue-${Math.floor(Math.random() * 10_000)}` }),
      { atLeast: 6.5 },
    );
  },

  async bodies() {
    const server = await prepared(startQueuestone(), { waiting: 20_000, bytes: 65_536 });
    reportCost("Anonymous memory with 20,000 × 64 KiB (1,311 MB)", server.megabytes("RssAnon"), "MB");
    await server.stop();
  },

  async sqs() {
    const targets = [
      await prepared(startSqs(["--in-memory"]), { Client: SqsClient }),
      await prepared(startFauxqs(), { Client: SqsClient }),
    ];
    compareSpeed("SQS in memory", await race(targets), { against: "fauxqs: ", atLeast: 1.3 });
  },

  async sdks() {
    await throughSdk("Azure", () => startQueuestone({ flags: ["--in-memory"] }));
    await throughSdk("AWS", () => startSqs(["--in-memory"]), { atLeast: 1.1 });
  },

  async bounds() {
    const targets = [await prepared(startBareHttpServer()), await prepared(startAzurite())];
    compareSpeed("A bare server: in memory", await race(targets));
    await throughSdk("AWS", startBareHttpServer, { prefix: "A bare server: " });
  },

  async dashboard() {
    for (const [step, times] of await timeDashboard()) row(`Dashboard: ${step}`, `${bothSizes(times)} ms`);
  },

  async beanstalkd() {
    for (const { where, isSyncing, targets } of [
      { where: "in memory", isSyncing: false, targets: { 1: 0.7, 16: 1 } },
      { where: "both syncing", isSyncing: true, targets: { 1: 0.4, 16: 1 } },
    ]) {
      for (const connections of [1, 16]) {
        const starts = [
          startQueuestone({ flags: isSyncing ? BEANSTALKD : [...BEANSTALKD, "--in-memory"] }),
          startBareServer(isSyncing ? [newFolder()] : []),
          startBeanstalkd(isSyncing ? ["-b", newFolder(), "-f0"] : []),
        ];
        const [ours, bare, real] = await race(
          await Promise.all(starts.map((starting) => prepared(starting, { Client: BeanstalkdClient }))),
          { connections },
        );
        const against = "beanstalkd: ";
        compareSpeed(`Beanstalkd on ${connections}, ${where}`, [ours, real], {
          against,
          atLeast: targets[connections],
        });
        compareSpeed("The same for a bare Node server", [bare, real], { against });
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

  async ironmq() {
    const targets = [
      await prepared(startIronmq(), { Client: IronmqClient }),
      await prepared(startSqs(), { Client: SqsClient }),
    ];
    compareSpeed("IronMQ", await race(targets), { against: "our SQS: ", atLeast: 1 });
  },

  async pushes() {
    // Failing at once costs the server more than hanging does.
    const dead = net.createServer((socket) => socket.resetAndDestroy());
    await once(dead.listen(0, "127.0.0.1"), "listening");
    const subscribers = [{ name: "dead", url: `http://127.0.0.1:${dead.address().port}/` }];
    const targets = [
      await prepared(startIronmq(), { Client: IronmqClient }),
      await prepared(startIronmq(), { Client: IronmqClient }),
    ];
    await repeat(targets[0], 1, (client) =>
      client.createQueue("stuck", { push: { subscribers, retries: 100, retries_delay: 3 } }),
    );
    await repeat(targets[0], 10_000, (client) => client.put("stuck", "x"));
    compareSpeed("IronMQ beside 10,000 for a dead subscriber", await race(targets), {
      against: "ours, alone: ",
      atLeast: 0.8,
    });
    dead.close();
  },

  async fifo() {
    const deep = await prepared(startSqs(), { Client: FifoClient, waiting: 100_000 });
    const empty = await prepared(startSqs(), { Client: FifoClient });
    compareSpeed("FIFO with 100,000 in 10,000 groups", await race([deep, empty]), {
      against: "ours, empty: ",
      atLeast: 0.7,
    });
  },

  async explorer() {
    for await (const { label, runs, rate, cpuShare, atLeast } of timeSearches()) {
      const measure = `${number(rate)} runs/s (${runs} runs, ${Math.round(cpuShare * 100)}% CPU)`;
      row(`Explorer from ${label}`, measure, "", "", atLeast ? verdict(`≥ ${atLeast}`, rate >= atLeast) : "");
    }
  },

  // Last, since each has a table of its own.
  interfaces: async () => printTimes(await timeInterfaces()),
  workers: async () => printTimes(await timeWorkers()),
};

function printTimes({ header, rows }) {
  const lines = [
    header,
    header.map(() => "---"),
    ...rows.map(([name, ...times]) => [name, ...times.map(bothSizes)]),
  ];
  console.log(`\n${lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n")}`);
}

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
