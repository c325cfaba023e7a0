import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { FolderMedium } from "../../src/store/folder";
import { startBin } from "../support/bin";
import { peekTexts, start, startWithQueue, temporaryFolder } from "../support/emulator";

/** A stopped emulator's folder, with "first" in a table and "second" in the log. */
async function usedFolder() {
  const location = temporaryFolder();
  for (const text of ["first", "second"]) {
    const { emulator, queue } = await startWithQueue({ location });
    await queue.sendMessage(text);
    await emulator.stop();
  }
  const directory = path.join(location, "queuestone-data");
  const file = (pattern: RegExp) =>
    path.join(
      directory,
      fs.readdirSync(directory).find((name) => pattern.test(name)),
    );
  return { location, directory, file };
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
  const { location, directory, file } = await usedFolder();
  fs.writeFileSync(file(/^FORMAT$/), "2\n");
  const content = () =>
    fs.readdirSync(directory).map((name) => [name, fs.readFileSync(path.join(directory, name), "hex")]);
  const before = content();
  await expect(start({ location })).rejects.toThrow(/has format 2.*Upgrade Queuestone/);
  expect(content()).toEqual(before);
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
  ["an emptied FORMAT", /^FORMAT$/, fs.truncateSync],
])("%s stops every start, naming the folder", async (_, pattern, damage) => {
  const { location, directory, file } = await usedFolder();
  damage(file(pattern));
  for (let attempt = 0; attempt < 2; attempt++) {
    await expect(start({ location })).rejects.toThrow(`The data in ${directory} is damaged`);
  }
});

test("following the advice after lost writes keeps what is left", async () => {
  const { location, file } = await usedFolder();
  halve(file(/\.log$/));
  await expect(start({ location })).rejects.toThrow(`delete ${file(/^LAST-WRITE$/)} to carry on`);
  fs.rmSync(file(/^LAST-WRITE$/));
  await (await start({ location })).emulator.stop();
  expect(await peekTexts((await start({ location })).queue)).toEqual(["first"]);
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

test("a body that has been altered on disk is reported, never served, and does not block its queue", async () => {
  const location = temporaryFolder();
  const text = randomBytes(3000).toString("base64");
  await (
    await start({ location, seed: { queues: { orders: { messages: [text, "next"] } } } })
  ).emulator.stop();
  await (await start({ location })).emulator.stop();
  const directory = path.join(location, "queuestone-data");
  const table = path.join(
    directory,
    fs.readdirSync(directory).find((name) => name.endsWith(".ldb")),
  );
  const bytes = fs.readFileSync(table);
  const at = bytes.indexOf(text.slice(2000, 2020));
  fs.writeFileSync(table, bytes.fill(0, at, at + 20));

  const { queue, log } = await start({ location });
  expect(await peekTexts(queue)).toEqual(["next"]);
  expect(log).toContainEqual(expect.stringMatching(/^warning .* is damaged/));
});

test("a folder that is removed while in use is not replaced by an empty one", async () => {
  const location = temporaryFolder();
  const medium = new FolderMedium(location);
  await medium.open();
  await medium.close();
  fs.rmSync(location, { recursive: true });
  await expect(medium.open()).rejects.toThrow("removed while in use");
});
