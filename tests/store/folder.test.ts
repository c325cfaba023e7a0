import fs from "node:fs";
import path from "node:path";
import { FORMAT_VERSION } from "../../src/store/rows";
import { runBin, startBin } from "../support/bin";
import { peekTexts, start, startWithQueue, temporaryFolder } from "../support/emulator";
import { contentOf, directoryOf, fileIn, healthOf, preloading } from "../support/folder";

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

test("a folder that has lost all but LAST-WRITE is not taken for a new one", async () => {
  const { location, directory } = await usedFolder();
  for (const name of fs.readdirSync(directory))
    if (name !== "LAST-WRITE") fs.rmSync(path.join(directory, name));
  await expect(start({ location })).rejects.toThrow("is damaged");
});

test.each([
  ["has no binary for it", { npm_config_platform: "win32", npm_config_arch: "arm64", PREBUILDS_ONLY: "1" }],
  ["was left out by npm", undefined],
])("on a system where LevelDB %s, the disk gets advice and memory works", async (_, variables) => {
  const env =
    variables ??
    preloading(`const Module = require("node:module");
    const { _load } = Module;
    Module._load = (name, ...rest) => _load(name === "level" ? "level-is-not-installed" : name, ...rest);`);
  const { location } = await usedFolder();
  const fresh = temporaryFolder();
  for (const args of [
    ["--port", "0", "-l", fresh],
    ["repair", "-l", location],
  ]) {
    const { code, stderr } = await runBin(args, { env });
    expect([code, stderr]).toEqual([1, expect.stringMatching(/--in-memory.*Linux.*macOS.*Windows \(x64/)]);
    expect(stderr).not.toMatch(/^\s+at |Require stack/m);
  }
  expect(fs.readdirSync(fresh)).toEqual([]);
  const { queue } = await startBin(["--in-memory"], { env });
  await queue.create();
  await queue.sendMessage("a");
  expect(await peekTexts(queue)).toEqual(["a"]);
});

test("the systems that the advice names are those that LevelDB is built for", () => {
  const prebuilds = path.join(path.dirname(require.resolve("classic-level")), "prebuilds");
  expect(fs.readdirSync(prebuilds).sort().join(" ")).toBe(
    "android-arm android-arm64 darwin-x64+arm64 linux-arm linux-arm64 linux-x64 win32-ia32 win32-x64",
  );
});
