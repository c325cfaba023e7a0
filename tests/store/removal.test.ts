// What happens to the data folder under a running server.
import fs from "node:fs";
import path from "node:path";
import { Level } from "level";
import { eventually, peekTexts, start, startWithQueue, temporaryFolder } from "../support/emulator";
import { contentOf, copyOf, directoryOf, fileIn, healthOf, interceptWrites } from "../support/folder";

const remove = (name: string) => fs.rmSync(name, { recursive: true });
const moveAway = (name: string) => fs.renameSync(name, path.join(temporaryFolder(), "moved"));

function empty(directory: string) {
  for (const name of fs.readdirSync(directory)) remove(path.join(directory, name));
}

function replaceWithCopy(name: string) {
  const copy = path.join(temporaryFolder(), "copy");
  fs.cpSync(name, copy, { recursive: true });
  remove(name);
  fs.renameSync(copy, name);
}

/** A running emulator, with "first" in a table and "second" in the log. */
async function running() {
  const location = temporaryFolder();
  await (await start({ location, seed: { queues: { orders: { messages: ["first"] } } } })).emulator.stop();
  const started = await start({ location });
  await started.queue.sendMessage("second");
  return { ...started, location };
}

const failing = (emulator) =>
  eventually(async () =>
    expect(await healthOf(emulator)).toEqual({
      status: "failing",
      reason: expect.stringMatching(/while in use.*estart the server/),
    }),
  );

const WHOLE_FOLDER: [string, (location: string) => void][] = [
  ["removed", remove],
  ["renamed", (location) => moveAway(directoryOf(location))],
  ["moved with its parent", moveAway],
  ["emptied", (location) => empty(directoryOf(location))],
  ["replaced by a copy", replaceWithCopy],
];

test.each<(typeof WHOLE_FOLDER)[number]>([
  ...WHOLE_FOLDER,
  ["replaced by a file", (location) => (remove(location), fs.writeFileSync(location, ""))],
])("not one write is acknowledged after the folder is %s", async (_, change) => {
  const { emulator, queue, location, log } = await running();
  change(location);
  await expect(queue.sendMessage("lost")).rejects.toMatchObject({ statusCode: 500 });
  await failing(emulator);
  expect(log.filter((line) => line.startsWith("warning"))).toEqual([expect.stringContaining(location)]);
});

test("nor is one that is under way", async () => {
  const { queue, location } = await running();
  interceptWrites((write) => (remove(location), write()));
  await expect(queue.sendMessage("lost")).rejects.toMatchObject({ statusCode: 500 });
});

test("nor one after a backup is copied over the folder", async () => {
  const { queue, location } = await running();
  const backup = contentOf(location).filter(([, hex]) => hex !== false) as string[][];
  await queue.sendMessage("third");
  for (const [name, hex] of backup) fs.writeFileSync(path.join(directoryOf(location), name), hex, "hex");
  await expect(queue.sendMessage("lost")).rejects.toMatchObject({ statusCode: 500 });
});

test.each([
  ["the log is removed", /\.log$/, remove],
  ["the log is emptied", /\.log$/, fs.truncateSync],
  ["the log is replaced", /\.log$/, replaceWithCopy],
  ["a table is removed", /\.ldb$/, remove],
  ["the manifest is removed", /^MANIFEST/, remove],
  ["CURRENT is removed", /^CURRENT$/, remove],
  ["the lock is removed", /^claim-/, remove],
])("an idle server notices that %s", async (_, pattern, change) => {
  const { emulator, queue, location } = await running();
  change(fileIn(location, pattern));
  await failing(emulator);
  await expect(queue.sendMessage("lost")).rejects.toMatchObject({ statusCode: 500 });
});

test.each(WHOLE_FOLDER)("a second server is not harmed when the first's folder was %s", async (_, change) => {
  const opened = jest.spyOn(Level.prototype, "approximateSize");
  const { emulator, location } = await running();
  const firstDatabase = opened.mock.contexts.at(-1);
  opened.mockRestore();
  change(location);
  const second = await startWithQueue({ location });
  await second.queue.clearMessages();
  await second.queue.sendMessage("mine");
  // As its background work might. It ends by deleting the files that it does not know.
  await firstDatabase.compactRange("a", "z");
  await failing(emulator);
  await emulator.stop();
  await second.queue.sendMessage("mine too");
  await second.emulator.stop();
  const third = await start({ location });
  expect([await peekTexts(third.queue), await healthOf(third.emulator)]).toEqual([
    ["mine", "mine too"],
    { status: "ok" },
  ]);
});

test("the first carries on when its own folder is moved back, and takes over no other", async () => {
  const { emulator, queue, location } = await running();
  const [directory, aside] = [directoryOf(location), path.join(location, "aside")];
  const backup = copyOf(location);
  fs.renameSync(directory, aside);
  await failing(emulator);
  fs.renameSync(directoryOf(backup), directory);
  const before = contentOf(location);
  const closes = jest.spyOn(Level.prototype, "close");
  await eventually(() => expect(closes).toHaveBeenCalled()).finally(() => closes.mockRestore());
  await failing(emulator);
  expect(contentOf(location)).toEqual(before);

  remove(directory);
  fs.renameSync(aside, directory);
  await eventually(async () => expect(await healthOf(emulator)).toEqual({ status: "ok" }));
  await queue.sendMessage("third");
  await emulator.stop();
  expect(await peekTexts((await start({ location })).queue)).toEqual(["first", "second", "third"]);
});
