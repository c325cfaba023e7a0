import fs from "node:fs";
import path from "node:path";
import { Engine } from "../../src/engine/engine";
import { Folder } from "../../src/store/folder";
import { LevelStore } from "../../src/store/level-store";
import { FORMAT_VERSION } from "../../src/store/rows";
import { startBin } from "../support/bin";
import { peekTexts, start, startWithQueue, temporaryFolder } from "../support/emulator";
import { contentOf, directoryOf, fileIn, healthOf } from "../support/folder";

/** A stopped emulator's folder, with "first" in a table and "second" in the log. */
async function usedFolder(options = {}) {
  const location = temporaryFolder();
  for (const text of ["first", "second"]) {
    const { emulator, queue } = await startWithQueue({ location, ...options });
    await queue.sendMessage(text);
    await emulator.stop();
  }
  return { location, directory: directoryOf(location), file: (pattern: RegExp) => fileIn(location, pattern) };
}

const halve = (file: string) => fs.truncateSync(file, fs.statSync(file).size >> 1);

test("a new folder ignores itself, and one that holds other things is left as it was", async () => {
  const [fresh, shared] = [path.join(temporaryFolder(), "a/b"), temporaryFolder()];
  fs.writeFileSync(path.join(shared, "README.md"), "");
  for (const location of [fresh, shared]) await start({ location });
  expect(fs.readFileSync(path.join(fresh, ".gitignore"), "utf8")).toBe("*\n");
  expect(fs.readdirSync(shared).sort()).toEqual(["README.md", "queuestone-data"]);
  expect(fs.readFileSync(path.join(shared, "queuestone-data/.gitignore"), "utf8")).toBe("*\n");
});

test("a newer format is refused untouched", async () => {
  const { location, file } = await usedFolder();
  fs.writeFileSync(file(/^FORMAT$/), `${FORMAT_VERSION + 1}\n`);
  const before = contentOf(location);
  await expect(start({ location })).rejects.toThrow(/has format \d.*Upgrade Queuestone/);
  expect(contentOf(location)).toEqual(before);
});

test.each([
  ["a log cut short", /\.log$/, halve],
  ["an emptied log", /\.log$/, fs.truncateSync],
  ["a missing log", /\.log$/, fs.rmSync],
  ["a table cut short", /\.ldb$/, halve],
  ["a missing table", /\.ldb$/, fs.rmSync],
  ["a manifest cut short", /^MANIFEST/, halve],
  ["a missing manifest", /^MANIFEST/, fs.rmSync],
  ["an emptied CURRENT", /^CURRENT$/, fs.truncateSync],
  ["a missing CURRENT", /^CURRENT$/, fs.rmSync],
])("%s stops every start, names the folder, and leaves it as it is", async (_, pattern, damage) => {
  const { location, directory, file } = await usedFolder();
  damage(file(pattern));
  const before = contentOf(location);
  for (let attempt = 0; attempt < 2; attempt++) {
    await expect(start({ location })).rejects.toThrow(`The data in ${directory} is damaged`);
  }
  expect(contentOf(location)).toEqual(before);
});

test.each([
  ["emptied", fs.truncateSync],
  ["missing", fs.rmSync],
  ["garbled", (file) => fs.writeFileSync(file, "\0\0")],
])("data whose FORMAT is %s opens, because its rows say what they are", async (_, damage) => {
  const { location, file } = await usedFolder();
  damage(file(/^FORMAT$/));
  expect(await peekTexts((await start({ location })).queue)).toEqual(["first", "second"]);
  expect(fs.readFileSync(file(/^FORMAT$/), "utf8")).toBe(`${FORMAT_VERSION}\n`);
});

test.each([
  ["cut short", (file) => fs.truncateSync(file, fs.statSync(file).size - 100)],
  ["zeroed at its end", (file) => fs.writeFileSync(file, fs.readFileSync(file).fill(0, 100))],
  ["missing", fs.rmSync],
])("without syncing, a log that is %s is reported once, and the server carries on", async (_, damage) => {
  const { location, file } = await usedFolder({ fsync: false });
  damage(file(/\.log$/));
  const { emulator, queue, log } = await start({ location, fsync: false });
  expect(log).toEqual([expect.stringMatching(/^warning .*the last 1 of \d writes are gone/)]);
  expect((await healthOf(emulator)).reason).toContain("writes are gone");
  await queue.sendMessage("third");
  await emulator.stop();
  const again = await start({ location });
  expect([[...again.log], await peekTexts(again.queue)]).toEqual([[], ["first", "third"]]);
});

test("a folder that cannot be made is named", async () => {
  const location = path.join(temporaryFolder(), "file");
  fs.writeFileSync(location, "");
  await expect(start({ location })).rejects.toThrow(`Cannot keep data in ${location}`);
});

test("a second attempt from the same process is refused, and does not free the lock", async () => {
  const [location, link] = [temporaryFolder(), path.join(temporaryFolder(), "link")];
  fs.symlinkSync(location, link);
  await start({ location });
  for (const again of [location, link])
    await expect(start({ location: again })).rejects.toThrow("Another Queuestone");
  await expect(startBin(["--location", location])).rejects.toThrow("Another Queuestone");
});

test("a folder that is removed while in use is not replaced by an empty one", async () => {
  const location = temporaryFolder();
  const store = new LevelStore(new Folder(location), true);
  await (await Engine.open(store)).close();
  fs.rmSync(location, { recursive: true });
  await expect(Engine.open(store)).rejects.toThrow("removed while in use");
});
