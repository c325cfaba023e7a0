import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { Level } from "level";
import { startEmulator } from "../../src";
import { repair } from "../../src/store/recovery/repair";
import { runBin } from "../support/bin";
import {
  eventually,
  peekTexts,
  receiveOne,
  start,
  startWithQueue,
  temporaryFolder,
} from "../support/emulator";
import { contentOf, copyOf, directoryOf, fileIn, flipBit, healthOf, overwrite } from "../support/folder";

const noise = (seed: unknown) => createHash("sha512").update(String(seed)).digest("hex");
const TEXTS = Array.from({ length: 100 }, (_, index) => `message ${index} ${noise(index).repeat(8)}`);

async function stateOf(emulator) {
  const queues = [];
  for (const { name } of await emulator.queues())
    queues.push({ name, messages: await emulator.queue(name).messages() });
  return queues;
}

/** A send, an update and a delete in a table, and the same again in the log. */
async function smallFolder() {
  const location = temporaryFolder();
  let state;
  for (const round of [1, 2]) {
    const { emulator, queue } = await startWithQueue({ location });
    await emulator.clock.freeze();
    const [updated, deleted] = [await queue.sendMessage(`a${round}`), await queue.sendMessage(`b${round}`)];
    await queue.updateMessage(updated.messageId, updated.popReceipt, `updated ${round}`, 0);
    await queue.deleteMessage(deleted.messageId, deleted.popReceipt);
    await queue.sendMessage(`c${round}`);
    state = await stateOf(emulator);
    await emulator.stop();
  }
  return { location, state };
}

/** "orders" has all of `TEXTS` in a table, and "other" one message. */
async function largeFolder() {
  const location = temporaryFolder();
  const seed = { queues: { orders: { messages: TEXTS }, other: { messages: ["safe"] } } };
  for (let round = 0; round < 2; round++) await (await start({ location, seed })).emulator.stop();
  const table = fileIn(location, /\.ldb$/);
  // From inside one body, over the ends of its block and the next.
  const spoil = () =>
    overwrite(table, fs.readFileSync(table).indexOf(TEXTS[40]) + 50, (bytes) => bytes.fill(0xff), 9000);
  return { location, spoil };
}

test.each([
  ["a table", /\.ldb$/, 5],
  ["the log", /\.log$/, 11],
  ["the manifest", /^MANIFEST/, 7],
  ["LAST-WRITE", /^LAST-WRITE$/, 3],
])("a bit flipped anywhere in %s leaves the data intact, or is reported", async (_, pattern, stride) => {
  const { location: original, state } = await smallFolder();
  const versions = ["a1", "b1", "c1", "updated 1", "a2", "b2", "c2", "updated 2"];
  let reported = 0;
  for (let base = 0; base + stride <= fs.statSync(fileIn(original, pattern)).size; base += stride) {
    const dice = Buffer.from(noise(base), "hex");
    const location = copyOf(original);
    flipBit(fileIn(location, pattern), base + (dice[0] % stride), dice[1] % 8);
    const before = contentOf(location);
    let isReported = false;
    const open = () => startEmulator({ location, log: () => (isReported = true) });
    const emulator = await open().catch(async (error) => {
      expect(error.message).toContain(`The data in ${directoryOf(location)} is damaged`);
      expect(error.message).toContain("queuestone repair");
      expect(contentOf(location)).toEqual(before);
      await repair(location);
      isReported = true;
      return open();
    });
    const found = await stateOf(emulator);
    await emulator.stop();
    if (isReported) reported++;
    else expect(found).toEqual(state);
    for (const { name, messages } of found) {
      expect(name).toBe("orders");
      expect(versions).toEqual(expect.arrayContaining(messages.map(({ text }) => text)));
      expect(new Set(messages.map(({ id }) => id)).size).toBe(messages.length);
    }
  }
  expect(reported).toBeGreaterThan(3);
});

test.each([
  [
    "a state row is as it was before a lease",
    (old, now) => [...now.filter(isNotState), ...old.filter(isState)],
  ],
  ["a queue is as it was before a change", (old, now) => [...now, ...old.filter(([key]) => key[0] === "q")]],
  [
    "a row has another's key",
    (_, now) => now.map(([key, row]) => [isState([key]) ? `${key.slice(0, -1)}9` : key, row]),
  ],
])("files that pass LevelDB's checksums are refused if %s", async (_, mix) => {
  const location = temporaryFolder();
  const rowsAfter = async (change) => {
    const { emulator, queue } = await startWithQueue({ location });
    await change(queue).finally(emulator.stop);
    const database = new Level(directoryOf(location));
    return database
      .iterator()
      .all()
      .finally(() => database.close());
  };
  const old = await rowsAfter((queue) => queue.sendMessage("a"));
  const now = await rowsAfter((queue) => receiveOne(queue).then(() => queue.setMetadata({ a: "1" })));
  const database = new Level(directoryOf(location));
  await database.clear();
  await database.batch(mix(old, now).map(([key, value]) => ({ type: "put", key, value })));
  await database.close();
  await expect(start({ location })).rejects.toThrow("is damaged");
});

function isState([key]: string[]) {
  return key[0] === "s";
}

function isNotState(row: string[]) {
  return !isState(row);
}

describe.each([
  ["before the start", true],
  ["while it runs", false],
])("bodies that are damaged %s", (_, isBefore) => {
  async function startDamaged() {
    const { location, spoil } = await largeFolder();
    if (isBefore) spoil();
    const started = await start({ location });
    if (!isBefore) spoil();
    return { ...started, location, other: started.service.getQueueClient("other") };
  }

  test("are reported and set aside, and looking changes nothing", async () => {
    const { emulator, queue, log, location } = await startDamaged();
    const listed = (await emulator.queue("orders").messages()).map(({ text }) => text);
    const lost = TEXTS.length - listed.length;
    expect(lost > 0 && lost < 20).toBe(true);
    expect(TEXTS).toEqual(expect.arrayContaining(listed));
    expect((await emulator.queue("orders").counts()).total).toBe(100);
    const report = {
      status: "damaged",
      reason: expect.stringContaining(`orders has ${lost} damaged messages`),
    };
    expect(await healthOf(emulator)).toEqual(report);
    expect(log.filter((line) => /^warning Message .* set aside/.test(line))).toHaveLength(lost);

    const received = [];
    for (let round = 0; round < 4; round++)
      received.push(...(await queue.receiveMessages({ numberOfMessages: 32 })).receivedMessageItems);
    expect(received.map(({ messageText }) => messageText)).toEqual(listed);
    await emulator.stop();

    const again = await start({ location });
    expect([await healthOf(again.emulator), (await again.emulator.queue("orders").counts()).total]).toEqual([
      report,
      listed.length,
    ]);
    await again.queue.clearMessages();
    expect(await healthOf(again.emulator)).toEqual({ status: "ok" });
  });

  test("trouble no other queue when theirs is deleted", async () => {
    const { emulator, queue, other, log, location } = await startDamaged();
    await queue.delete();
    const sent = ["safe"];
    await eventually(async () => {
      sent.push(`sent ${sent.length}`);
      await other.sendMessage(sent.at(-1));
      expect(log).toContainEqual(expect.stringContaining("written afresh"));
    });
    await other.sendMessage("last");
    expect(log.filter((line) => line.startsWith("refusal"))).toEqual([]);
    await emulator.stop();
    const again = await start({ location });
    expect((await again.emulator.queue("other").messages()).map(({ text }) => text)).toEqual([
      ...sent,
      "last",
    ]);
    expect(await healthOf(again.emulator)).toEqual({ status: "ok" });
  });
});

test("what clients do while the store is mended is kept", async () => {
  const { location, spoil } = await largeFolder();
  const { emulator, service } = await start({ location });
  const other = service.getQueueClient("other");
  spoil();
  const work = async (worker: number) => {
    for (let round = 0; round < 10; round++) {
      await other.sendMessage(`${worker} ${round}`);
      if (worker === 0 && round === 3) await emulator.queue("orders").messages();
      const { messageId, popReceipt } = await receiveOne(other);
      if (round % 2) await other.deleteMessage(messageId, popReceipt);
    }
  };
  await Promise.all([0, 1, 2, 3, 4, 5].map(work));
  const state = await stateOf(emulator);
  await emulator.stop();
  expect(await stateOf((await start({ location })).emulator)).toEqual(state);
});

describe("repair", () => {
  test("keeps what is sound and the old files, and says what is missing", async () => {
    const { location } = await largeFolder();
    const table = fileIn(location, /\.ldb$/);
    const bytes = fs.readFileSync(table);
    flipBit(table, bytes.indexOf(TEXTS[7]) + 100);
    flipBit(table, bytes.lastIndexOf('"ready"'));
    const damaged = fs.readFileSync(table);
    expect(await runBin(["--port", "0", "-l", location])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`queuestone repair --location "${location}"`),
    });

    const { code, stdout } = await runBin(["repair", "--location", location]);
    expect([code, stdout]).toEqual([
      0,
      expect.stringMatching(
        /^Kept 2 queues with 99 messages\.\nWhat is missing:\n.*Queue orders has lost 1 message: [\w-]{36}\./s,
      ),
    ]);
    const oldFiles = /old files are in (.*)\.$/m.exec(stdout)[1];
    expect(fs.readFileSync(path.join(oldFiles, path.basename(table)))).toEqual(damaged);
    expect(fs.readFileSync(path.join(oldFiles, "unplaced-messages.jsonl"), "utf8")).toBe('{"text":"safe"}\n');
    const { emulator } = await start({ location });
    expect((await emulator.queue("orders").messages()).map(({ text }) => text)).toEqual(
      TEXTS.toSpliced(7, 1),
    );
    expect(await healthOf(emulator)).toEqual({ status: "ok" });
  });

  test.each([
    ["the manifest", (location) => fs.rmSync(fileIn(location, /^MANIFEST/))],
    [
      "the end of a table",
      (location) =>
        fs.truncateSync(fileIn(location, /\.ldb$/), fs.statSync(fileIn(location, /\.ldb$/)).size - 60),
    ],
  ])("finds everything without %s", async (_, damage) => {
    const { location, state } = await smallFolder();
    damage(location);
    await expect(start({ location })).rejects.toThrow("is damaged");
    expect((await runBin(["repair", "-l", location])).stdout).toContain("Nothing is missing.");
    expect(await stateOf((await start({ location })).emulator)).toEqual(state);
  });

  test("refuses a folder that is in use, or that has no data", async () => {
    const location = temporaryFolder();
    expect((await runBin(["repair", "-l", location])).stderr).toContain("There is no data in");
    const { queue } = await startWithQueue({ location });
    expect((await runBin(["repair", "-l", location])).stderr).toContain("Another Queuestone");
    await queue.sendMessage("still served");
    expect(await peekTexts(queue)).toEqual(["still served"]);
  });
});
