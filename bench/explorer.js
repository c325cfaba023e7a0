// Times a search of one sound worker, with two messages and one step, from each client. CPU time is read as on Linux.
const assert = require("node:assert/strict");
const { execFile } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { promisify } = require("node:util");
const { urlOf } = require("./interfaces");
const { newFolder, startQueuestone } = require("./servers");

const ROOT = path.join(__dirname, "..");
/** It needs azure-storage-queue and boto3. */
const PYTHON = process.env.PYTHON ?? "/usr/bin/python3";
const DOTNET_PROJECT = "dotnet/Queuestone.Bench";

async function outputOf([file, ...args], variables) {
  const env = { ...process.env, ...variables };
  return (await promisify(execFile)(file, args, { cwd: ROOT, env })).stdout;
}

/** Each of these programs makes one search, and prints its `runs`, `exhausted`, `seconds` and `cpuSeconds`. */
const reportOf = async (command, variables) => JSON.parse(await outputOf(command, variables));

async function withServer(command) {
  const server = await startQueuestone({ flags: ["--in-memory", "--sqs-port", "0"] });
  const before = server.cpuSeconds();
  const report = await reportOf(command, {
    QUEUESTONE_URL: urlOf({ port: server.ports[0] }),
    PYTHONPATH: "python",
  });
  report.cpuSeconds += server.cpuSeconds() - before;
  await server.stop();
  return report;
}

const fromNode = (name) => () => reportOf([process.execPath, "bench/explorer/search.js", name]);
const fromPython = (name) => () => withServer([PYTHON, "bench/explorer/search.py", name]);

let building;
const fromDotnet = (name) => async () => {
  await (building ??= outputOf(["dotnet", "build", DOTNET_PROJECT, "--disable-build-servers"]));
  return withServer(["dotnet", `${DOTNET_PROJECT}/bin/Debug/net10.0/Queuestone.Bench.dll`, name]);
};

/** The command's own start counts, and the CPU time is the whole machine's, since killed programs report none. */
async function fromCommand() {
  const busySeconds = () => {
    const [user, nice, system] = fs.readFileSync("/proc/stat", "utf8").match(/\d+/g).map(Number);
    return (user + nice + system) / 100;
  };
  const seed = path.join(newFolder(), "seed.json");
  fs.writeFileSync(seed, JSON.stringify({ queues: { orders: { messages: ["order-1", "order-2"] } } }));
  const [startedAt, before] = [performance.now(), busySeconds()];
  const summary = await outputOf([
    ...[process.execPath, "bin/queuestone.js", "explore", "--seed", seed, "--max-faults", "1"],
    ...["--worker", "exec node bench/explorer/program.js"],
    ...["--", "sh", "-c", 'cd "$QUEUESTONE_RUN_DIR" && ls order-1 order-2'],
  ]);
  return {
    runs: Number(/(\d+) runs/.exec(summary)[1]),
    exhausted: summary.includes("every set of up to 1 fault"),
    seconds: (performance.now() - startedAt) / 1000,
    cpuSeconds: busySeconds() - before,
  };
}

const SEARCHES = [
  { label: "Node, Azure SDK", search: fromNode("azure"), atLeast: 100 },
  { label: "Node, AWS SDK", search: fromNode("aws"), atLeast: 100 },
  { label: "Node, a Functions app, one fault", search: fromNode("functions") },
  { label: "Python, Azure SDK", search: fromPython("azure"), atLeast: 30 },
  { label: "Python, boto3", search: fromPython("boto3"), atLeast: 30 },
  { label: ".NET, a plain loop", search: fromDotnet("loop"), atLeast: 30 },
  { label: ".NET, the queue trigger", search: fromDotnet("trigger"), atLeast: 30 },
  { label: "`explore --worker`, a Node program, one fault", search: fromCommand },
];

/** `cpuShare` adds up the client and the server, so with several cores it may be above 1. */
async function* timeSearches() {
  for (const { label, search, atLeast } of SEARCHES) {
    const { runs, exhausted, seconds, cpuSeconds } = await search();
    assert.ok(exhausted, `The search was not exhausted: ${label}`);
    yield { label, runs, rate: runs / seconds, cpuShare: cpuSeconds / seconds, atLeast };
  }
}

module.exports = { timeSearches };
