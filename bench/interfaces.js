// Times each feature through each interface that users call, on little data and on much.
const { execFile } = require("node:child_process");
const path = require("node:path");
const { promisify } = require("node:util");
const { connect, startEmulator } = require("..");
const { median, ROUNDS } = require("./load");
const { newFolder, startQueuestone } = require("./servers");

const SIZES = [
  { messages: 10, queues: 10, rounds: 5 },
  { messages: 50_000, queues: 2000, rounds: 1 },
];

const texts = ({ messages }) =>
  Array.from({ length: messages }, (_, index) => `order ${index} ${"x".repeat(50)}`);
const names = ({ queues }) => Array.from({ length: queues }, (_, index) => `queue-${index}`);
const lastOf = ({ messages }) => `order ${messages - 1} `;

/** In order: each works on what the ones before it have left. `command` gives the words for the command. */
const FEATURES = {
  "Create the queues": {
    call: (emulator, size) => emulator.seed({ queues: names(size) }),
    command: (size) => ["create", ...names(size)],
  },
  "Send the messages": {
    call: (emulator, size) => emulator.queue("queue-0").send(texts(size)),
    command: () => ["send", "queue-0"],
    input: (size) => texts(size).join("\n"),
  },
  "List the queues": { call: (emulator) => emulator.queues(), command: () => ["ls"] },
  "Look at the first messages": {
    call: (emulator) => emulator.queue("queue-0").messages({ limit: 20 }),
    command: () => ["peek", "queue-0"],
  },
  "Search for the last": {
    call: (emulator, size) => emulator.queue("queue-0").messages({ search: lastOf(size) }),
    command: (size) => ["peek", "queue-0", "--search", lastOf(size)],
  },
  "Trace it": {
    call: (emulator, size) => emulator.trace(lastOf(size)),
    command: (size) => ["trace", lastOf(size)],
  },
  Findings: { call: (emulator) => emulator.findings(), command: () => ["findings"] },
  "Add a fault rule": {
    call: (emulator) => emulator.faults.add({ error: "ServerBusy" }),
    command: () => ["fault", "add", "--error", "ServerBusy"],
  },
  "Move the messages": {
    call: (emulator) => emulator.queue("queue-0").moveTo("queue-1"),
    command: () => ["move", "queue-0", "queue-1"],
  },
  Export: {
    call: async (emulator, _, kept) => (kept.seed = await emulator.export()),
    command: (_, kept) => ["export", kept.file],
  },
  "Let them all expire": {
    call: (emulator) => emulator.clock.advance("8d"),
    command: () => ["clock", "advance", "8d", "--allow-expiry"],
  },
  Reset: { call: (emulator) => emulator.reset(), command: () => ["reset"] },
  "Import the export": {
    call: (emulator, _, kept) => emulator.seed(kept.seed),
    command: (_, kept) => ["import", kept.file],
  },
  "Make a sandbox": { call: (emulator) => emulator.sandbox(), command: () => ["sandbox", "create"] },
};

const urlOf = ({ port }) => `http://127.0.0.1:${port}`;
const through = (emulator, stop) => ({ run: ({ call }, size, kept) => call(emulator, size, kept), stop });

const INTERFACES = {
  async "Library, in memory"() {
    const emulator = await startEmulator();
    return through(emulator, emulator.stop);
  },
  async "HTTP API, on disk"() {
    const server = await startQueuestone();
    return through(await connect(urlOf(server)), server.stop);
  },
  async "Command, on disk"() {
    const server = await startQueuestone();
    const bin = path.join(__dirname, "../bin/queuestone.js");
    const run = ({ command, input }, size, kept) => {
      const running = promisify(execFile)(process.execPath, [
        bin,
        ...command(size, kept),
        "--url",
        urlOf(server),
      ]);
      running.child.stdin.end(input?.(size));
      return running;
    };
    return { run, stop: server.stop };
  },
};

/** By feature, the median in milliseconds. */
async function timeFeatures(start, size) {
  const { run, stop } = await start();
  const kept = { file: path.join(newFolder(), "export.json") };
  const times = Object.keys(FEATURES).map(() => []);
  for (let round = 0; round < size.rounds; round++) {
    for (const [index, feature] of Object.values(FEATURES).entries()) {
      const startedAt = performance.now();
      await run(feature, size, kept);
      times[index].push(performance.now() - startedAt);
    }
    await run(FEATURES.Reset, size, kept);
  }
  await stop();
  return times.map(median);
}

/** A header, and for each feature its name and each interface's times at the two sizes. */
async function timeInterfaces() {
  const columns = [];
  for (const start of Object.values(INTERFACES))
    columns.push([await timeFeatures(start, SIZES[0]), await timeFeatures(start, SIZES[1])]);
  const rows = Object.keys(FEATURES).map((name, index) => [
    name,
    ...columns.map((sizes) => sizes.map((times) => times[index])),
  ]);
  return { header: ["Feature", ...Object.keys(INTERFACES)], rows };
}

/** Medians in milliseconds: the command and the API each creating many queues, and a command that does next to nothing. */
async function timeCreation() {
  const sides = [await INTERFACES["Command, on disk"](), await INTERFACES["HTTP API, on disk"]()];
  const create = FEATURES["Create the queues"];
  const steps = [
    [sides[0], create],
    [sides[1], create],
    [sides[0], FEATURES["List the queues"]],
  ];
  const times = steps.map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, [{ run }, feature]] of steps.entries()) {
      const startedAt = performance.now();
      await run(feature, SIZES[1]);
      times[index].push(performance.now() - startedAt);
      await run(FEATURES.Reset);
    }
  }
  for (const { stop } of sides) await stop();
  const [command, api, start] = times.map(median);
  return { command, api, start };
}

module.exports = { names, SIZES, texts, timeCreation, timeInterfaces, urlOf };
