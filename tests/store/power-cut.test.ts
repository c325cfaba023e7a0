import fs from "node:fs";
import { startBin } from "../support/bin";
import { afterThisTest, peekTexts, start, startWithQueue, temporaryFolder } from "../support/emulator";
import { directoryOf, fileIn, healthOf, overwrite, preloading } from "../support/folder";

const PAGE = 4096;
const LONG = "x".repeat(40_000);

/** "kept", and then a write that spans two of the log's blocks. */
async function usedFolder(options = {}) {
  const location = temporaryFolder();
  const { emulator, queue } = await startWithQueue({ location, ...options });
  await queue.sendMessage("kept");
  const lastWrite = fileIn(location, /^LAST-WRITE$/);
  const before = fs.readFileSync(lastWrite);
  await queue.sendMessage(LONG);
  await emulator.stop();
  return {
    location,
    lastWrite,
    losePage: () => overwrite(fileIn(location, /\.log$/), PAGE, (bytes) => bytes.fill(0), PAGE),
    unacknowledge: () => fs.writeFileSync(lastWrite, before),
  };
}

test("LAST-WRITE and the names that lead to it are synced before anything is served", async () => {
  const synced = [];
  const { fsyncSync } = fs;
  const spy = jest
    .spyOn(fs, "fsyncSync")
    .mockImplementation((descriptor) => (synced.push(fs.fstatSync(descriptor).ino), fsyncSync(descriptor)));
  afterThisTest(() => spy.mockRestore());
  const parent = temporaryFolder();
  const location = `${parent}/new`;
  await start({ location });
  const names = [fileIn(location, /^LAST-WRITE$/), directoryOf(location), location, parent];
  expect(synced).toEqual(expect.arrayContaining(names.map((name) => fs.statSync(name).ino)));
});

test.each([
  ["empty", ""],
  ["zeros", "\0".repeat(49)],
])("a sound folder whose LAST-WRITE is %s is not called damaged", async (_, content) => {
  const { location, lastWrite } = await usedFolder();
  fs.writeFileSync(lastWrite, content);
  const { emulator, queue, log } = await start({ location });
  expect(log).toEqual([expect.stringContaining("is blank")]);
  expect([await healthOf(emulator), await peekTexts(queue)]).toEqual([{ status: "ok" }, ["kept", LONG]]);
});

test("nor is one whose last write was torn before it was acknowledged", async () => {
  const { location, losePage, unacknowledge } = await usedFolder();
  losePage();
  unacknowledge();
  const { emulator, queue } = await start({ location });
  expect([await healthOf(emulator), await peekTexts(queue)]).toEqual([{ status: "ok" }, ["kept"]]);
});

test("a gap in writes that were not synced is reported, and the server carries on from before it", async () => {
  const { location, losePage } = await usedFolder({ fsync: false });
  losePage();
  const { emulator, queue } = await start({ location });
  expect((await healthOf(emulator)).reason).toContain("the last 1 of 3 writes are gone");
  expect(await peekTexts(queue)).toEqual(["kept"]);
});

(process.platform === "darwin" ? test.skip : test)("a gap in a synced write is damage", async () => {
  const { location, losePage } = await usedFolder();
  losePage();
  const { emulator } = await start({ location });
  expect((await healthOf(emulator)).reason).toContain("orders has 1 damaged message");
});

test("on macOS, where a synced write may be lost with the drive's cache, that does not stop the start", async () => {
  const location = temporaryFolder();
  const env = preloading(`require(${JSON.stringify(require.resolve("level"))});
    Object.defineProperty(process, "platform", { value: "darwin" });`);
  const server = await startBin(["--location", location], { env });
  await server.queue.create();
  for (const text of ["kept", "cached"]) await server.queue.sendMessage(text);
  await server.kill();
  const log = fileIn(location, /\.log$/);
  fs.truncateSync(log, fs.statSync(log).size - 10);
  const { emulator, queue } = await start({ location });
  expect((await healthOf(emulator)).reason).toContain("the last 1 of 3 writes are gone");
  expect(await peekTexts(queue)).toEqual(["kept"]);
});
