// `queuestone explore` with --worker, --setup and --keep. tests/kit/explore/command.test.ts has the plain command.
import { once } from "node:events";
import fs from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import path from "node:path";
import { connect } from "../../src";
import { runBin, spawnBin } from "../support/bin";
import { afterThisTest, temporaryFolder } from "../support/emulator";

const posixTest = process.platform === "win32" ? test.skip : test;
const NODE = JSON.stringify(process.execPath);
const LIBRARY = JSON.stringify(path.join(__dirname, "../.."));
const IS_DONE = 'require("fs").statSync(process.env.QUEUESTONE_RUN_DIR + "/job-1")';

const worker = (ways = "") => `${NODE} ${JSON.stringify(path.join(__dirname, "programs/worker.js"))} ${ways}`;

function fileWith(name: string, text: string) {
  const file = path.join(temporaryFolder(), name);
  fs.writeFileSync(file, text);
  return file;
}

const script = (code: string) => `${NODE} ${JSON.stringify(fileWith("script.js", code))}`;

function argsFor(flags: string[], check = IS_DONE) {
  const seed = fileWith("seed.yaml", "queues: { jobs: { messages: [job-1] } }");
  return ["explore", "--seed", seed, ...flags, "--", process.execPath, "-e", check];
}

test("a crash between a delete and the work is found, with the worker's output and a replay", async () => {
  const flags = ["--worker", worker("deletes-first"), "--effects", "crash"];
  const { code, stdout } = await runBin(argsFor(flags));
  expect(code).toBe(1);
  expect(stdout).toContain("worker 1 crashes just after DeleteMessage number 1 on jobs");
  expect(stdout).toMatch(/worker 1's output:\n {2}got job-1\n {2}\[SIGKILL\]/);
  const [, replay] = /--replay (\S+)/.exec(stdout)!;
  expect((await runBin(argsFor([...flags, "--replay", replay]))).code).toBe(1);
  expect((await runBin(argsFor(["--worker", worker(), "--replay", replay]))).code).toBe(0);
});

test("a sound worker is cleared, and the check's own calls meet no fault", async () => {
  const check = `${IS_DONE};
    const { QueueClient } = require(${JSON.stringify(require.resolve("@azure/storage-queue"))});
    const queue = new QueueClient(process.env.AZURE_STORAGE_CONNECTION_STRING, "checked");
    queue.create().then(() => queue.sendMessage("a"))`;
  const flags = ["--worker", worker(), "--max-faults", "1", "--effects", "failed-call, shutdown"];
  expect(await runBin(argsFor(flags, check))).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(
      /every set of up to 1 fault.\nCalls: GetMessages on jobs, DeleteMessage on jobs.\n/,
    ),
  });
});

describe("a shutdown", () => {
  const replay = ["--replay", "azure:DeleteMessage:jobs:1:shutdown"];

  posixTest("shows a worker that drops its buffer", async () => {
    expect(await runBin(argsFor(["--worker", worker("buffers"), ...replay]))).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/told to stop.*worker 1 +stopped.*started again/s),
    });
  });

  posixTest.each(["", "| cat"])("lets one finish that flushes it %s", async (pipe) => {
    expect((await runBin(argsFor(["--worker", worker(`buffers flushes ${pipe}`), ...replay]))).code).toBe(0);
  });

  posixTest("waits for one that polls on while it flushes", async () => {
    expect((await runBin(argsFor(["--worker", worker("buffers flushes-later"), ...replay]))).code).toBe(0);
  });

  posixTest("is no crash for one that dies of the signal", async () => {
    const { stdout } = await runBin(argsFor(["--worker", worker(), ...replay], "process.exit(1)"));
    expect(stdout).toMatch(/worker 1 +stopped/);
  });
});

test("a worker that exits with an error has crashed, and is started again", async () => {
  const flags = ["--worker", worker(), "--replay", "azure:DeleteMessage:jobs:1:failed-call"];
  const { stdout } = await runBin(argsFor(flags, "process.exit(1)"));
  expect(stdout).toMatch(/crashed: it ended with 1\n.*started again.*delivery 2/s);
});

test("each worker runs, and one that exits with 0 is left so", async () => {
  const flags = ["--worker", worker("exits"), "--workers", "2", "--replay", "none"];
  const { stdout } = await runBin(argsFor(flags, "process.exit(1)"));
  expect(stdout.match(/not started again/g)).toHaveLength(2);
});

test("--setup has an empty folder before each run, and the folders go", async () => {
  const log = fileWith("log", "");
  const setup = script(`const fs = require("fs"), folder = process.env.QUEUESTONE_RUN_DIR;
    fs.appendFileSync(${JSON.stringify(log)}, JSON.stringify([folder, fs.readdirSync(folder)]) + "\\n")`);
  await runBin(argsFor(["--worker", worker("once"), "--setup", setup, "--max-runs", "2"]));
  const seen = fs
    .readFileSync(log, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(seen.map(([folder, names]) => [fs.existsSync(folder), names])).toEqual([
    [false, []],
    [false, []],
  ]);
});

test.each([
  [
    () => ["--worker", "no-such-worker"],
    /cannot run the worker "no-such-worker".*Its output:.*no-such-worker/s,
  ],
  [() => ["--worker", worker(), "--worker", script("oops(")], /before its first queue call.*SyntaxError/s],
  [() => ["--setup", script("console.log('no db'); process.exit(4)")], /--setup .* ended with 4.*no db/s],
  [() => ["--setup", script("setInterval(() => {}, 99)"), "--timeout", "500ms"], /--setup .* had not ended/],
  [() => ["--workers", "2"], /--workers needs --worker/],
  [() => ["--worker", "a", "--workers", "65"], /64 workers at most/],
  [() => ["--effects", "crush"], /must be some of .*crash/],
])("mistake %# is an error, and no finding", async (flags, words) => {
  expect(await runBin(argsFor(flags()))).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringMatching(words),
  });
});

test("a worker that never calls has explored nothing", async () => {
  expect(await runBin(argsFor(["--worker", script("")]))).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/Nothing was explored.*variables that it is started with/),
  });
});

posixTest.each(["SIGINT", "SIGKILL"] as const)(
  "no worker's child outlives a %s of the command",
  async (signal) => {
    // The child lives for as long as its connection to this server.
    const server = createServer().listen(0, "127.0.0.1");
    afterThisTest(() => server.close());
    await once(server, "listening");
    const child = script(`require("net").connect(${(server.address() as AddressInfo).port}, "127.0.0.1")`);
    const bin = spawnBin(argsFor(["--worker", `${child} & wait`]));
    const [socket] = await once(server, "connection");
    afterThisTest(() => socket.destroy());
    const closed = once(socket.resume(), "close");
    expect(await bin.kill(signal)).toMatchObject({ signal });
    await closed;
  },
);

describe("--keep", () => {
  async function kept(args: string[]) {
    const bin = spawnBin(args);
    while (!bin.output.stdout.includes("Ctrl-C")) await once(bin.child.stdout, "data");
    const [, origin, folder] = /open at (\S+)\/#\/timeline\n.* is (.*)/.exec(bin.output.stdout)!;
    return { bin, origin, folder, timeline: await (await fetch(`${origin}/_api/timeline`)).json() };
  }

  posixTest("leaves the failing run and its folder, until Ctrl-C", async () => {
    const flags = ["--worker", worker("deletes-first"), "--effects", "crash", "--keep"];
    const { bin, origin, folder, timeline } = await kept(argsFor(flags));
    expect(timeline).toContainEqual(expect.objectContaining({ actor: "worker 1", fault: "crash" }));
    expect(await (await connect(origin)).queues()).toMatchObject([{ name: "jobs" }]);
    expect((await runBin(["requests", "--url", origin])).stdout).toMatch(/worker 1 +DeleteMessage/);
    expect(fs.existsSync(folder)).toBe(true);
    expect(await bin.kill("SIGINT")).toMatchObject({ code: 1 });
    expect(fs.existsSync(folder)).toBe(false);
  });

  test("shows a replay in a sandbox that has been deleted", async () => {
    const check = `(async () => {
      const sandbox = await (await require(${LIBRARY}).connect(process.env.QUEUESTONE_URL)).sandbox();
      await sandbox.seed({ queues: { inner: { messages: ["job-2"] } } });
      await sandbox.stop();
      process.exit(1);
    })()`;
    const { timeline } = await kept(argsFor(["--replay", "none", "--keep"], check));
    expect(timeline.at(-1)).toMatchObject({ text: 'put "job-2" in inner' });
  });

  test("does not hold up a search that passes", async () => {
    expect((await runBin(argsFor(["--replay", "none", "--keep"], "0"))).code).toBe(0);
  });
});
