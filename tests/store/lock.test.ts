import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { Worker } from "node:worker_threads";
import { Level } from "level";
import { runBin, spawnBin, startBin } from "../support/bin";
import {
  afterThisTest,
  eventually,
  peekTexts,
  start,
  startWithQueue,
  temporaryFolder,
} from "../support/emulator";
import { copyOf, directoryOf, preloading } from "../support/folder";

const IN_USE = "Another Queuestone";
const FORMAT_1 = path.join(__dirname, "../fixtures/format-1");
/** As on exFAT or a VirtualBox share, and on a system that has no /proc. */
const NO_LINKS = `const fs = require("node:fs");
  fs.linkSync = fs.symlinkSync = () => { throw Object.assign(new Error("EPERM"), { code: "EPERM" }); };
  const { statSync } = fs;
  fs.statSync = (file, options) => (String(file).startsWith("/proc/") ? undefined : statSync(file, options));`;

async function startInThread(location: string) {
  const worker = new Worker(
    `${NO_LINKS}
    const { parentPort, workerData: { entry, location } } = require("node:worker_threads");
    require(entry).startEmulator({ location }).then(() => "started", (error) => error.message)
      .then((outcome) => parentPort.postMessage(outcome));`,
    { eval: true, workerData: { entry: path.join(__dirname, "../../dist"), location } },
  );
  afterThisTest(() => worker.terminate());
  const [outcome] = await once(worker, "message");
  return { worker, outcome };
}

async function expectRefusedElsewhere(location: string, env = preloading(NO_LINKS)) {
  await expect(startBin(["--location", location], { env })).rejects.toThrow(IN_USE);
  expect((await runBin(["repair", "-l", location], { env })).stderr).toContain(IN_USE);
}

test("a second attempt from the same thread or another is refused, and does not free the lock", async () => {
  const [location, link] = [temporaryFolder(), path.join(temporaryFolder(), "link")];
  fs.symlinkSync(location, link);
  const { queue } = await startWithQueue({ location });
  for (const again of [location, link]) {
    await expect(start({ location: again })).rejects.toThrow(IN_USE);
    expect((await startInThread(again)).outcome).toContain(IN_USE);
  }
  await expectRefusedElsewhere(location);
  await queue.sendMessage("still served");
});

test("a thread's emulator holds the folder until the thread is ended", async () => {
  const location = temporaryFolder();
  const { worker, outcome } = await startInThread(location);
  expect(outcome).toBe("started");
  await expect(start({ location })).rejects.toThrow(IN_USE);
  await expectRefusedElsewhere(location);
  await worker.terminate();
  await start({ location });
});

test("without links, a live server is left alone, and a stopped one's folder can be repaired", async () => {
  const [location, env] = [temporaryFolder(), preloading(NO_LINKS)];
  const server = await startBin(["--location", location], { env });
  await server.queue.create();
  await expectRefusedElsewhere(location);
  await server.queue.sendMessage("kept");
  await server.kill();
  expect((await runBin(["repair", "-l", location], { env })).stdout).toContain("Nothing is missing.");
  expect(await peekTexts((await start({ location })).queue)).toEqual(["kept"]);
});

test.each([
  ["with", ""],
  ["without", NO_LINKS],
])(
  "%s links, a folder that an older release has open is neither migrated nor repaired",
  async (_, script) => {
    const location = copyOf(FORMAT_1);
    const older = new Level(directoryOf(location));
    await older.open();
    afterThisTest(() => older.close());
    await expectRefusedElsewhere(location, preloading(script));
    expect(fs.readFileSync(path.join(directoryOf(location), "FORMAT"), "utf8").trim()).toBe("1");
  },
);

test("without links, nothing starts in the middle of a migration", async () => {
  const location = copyOf(FORMAT_1);
  const env = preloading(`${NO_LINKS}
    const { renameSync } = fs;
    fs.renameSync = (from, to) => (to.endsWith("swap-arriving") && fs.readSync(0, Buffer.alloc(1)), renameSync(from, to));`);
  const { child } = spawnBin(["--port", "0", "-l", location], { env });
  await eventually(() => expect(fs.readdirSync(directoryOf(location))).toContain("swap-replaced"));
  await expectRefusedElsewhere(location);
  expect(child.exitCode).toBeNull();
});

(process.platform === "linux" ? test : test.skip)(
  "a program that copies its own emulator's folder keeps the lock, and the copy opens",
  async () => {
    const location = temporaryFolder();
    await (await startWithQueue({ location })).queue.sendMessage("a");
    const copy = copyOf(location);
    await expectRefusedElsewhere(location, preloading(""));
    expect(await peekTexts((await start({ location: copy })).queue)).toEqual(["a"]);
  },
);

test.each([
  ["new", temporaryFolder],
  ["due for migration", () => copyOf(FORMAT_1)],
])("of many that start at once in a folder that is %s, exactly one does", async (_, folder) => {
  const location = folder();
  const outcomeOf = (starting: Promise<unknown>) =>
    starting.then(
      () => "started",
      ({ message }) => message,
    );
  const outcomes = await Promise.all([
    ...[1, 2, 3].map(() => outcomeOf(start({ location }))),
    ...[1, 2].map(() => outcomeOf(startBin(["--location", location]))),
    ...[1, 2].map(async () => (await startInThread(location)).outcome),
  ]);
  expect(outcomes.filter((outcome) => !outcome.includes(IN_USE))).toEqual(["started"]);
});
