import { Level } from "level";
import { dataDirectory } from "../../src/store/folder";
import { afterThisTest, eventually, startWithQueue, temporaryFolder } from "../support/emulator";

/** Counts the batches that begin while an iterator is open. Each iterator stays open until `meanwhile` has begun. */
function watchIterators(meanwhile: () => void) {
  const seen = { open: 0, closed: 0, batchesWhileOpen: 0 };
  const { batch, iterator } = Level.prototype as never as Record<string, (...args) => never>;
  jest.spyOn(Level.prototype, "batch").mockImplementation(function () {
    if (seen.open > 0) seen.batchesWhileOpen++;
    return batch.call(this);
  });
  jest.spyOn(Level.prototype, "iterator").mockImplementation(function (options) {
    const opened: { close(): Promise<void> } = iterator.call(this, options);
    const close = opened.close.bind(opened);
    seen.open++;
    opened.close = async () => {
      meanwhile();
      for (let turn = 0; turn < 5; turn++) await new Promise(setImmediate);
      await close();
      seen.open--;
      seen.closed++;
    };
    return opened as never;
  });
  afterThisTest(() => jest.restoreAllMocks());
  return seen;
}

// With a snapshot open across writes, this LevelDB's compactions can bring deleted rows back.
test("a cleared queue's rows all go, and nothing is written while they are being listed", async () => {
  const location = temporaryFolder();
  const { emulator, queue } = await startWithQueue({ location, seed: { queues: ["other"] } });
  await emulator.queue("orders").send(Array(4500).fill("cleared"));
  const sends = [];
  const seen = watchIterators(() => sends.push(emulator.queue("other").send("kept")));
  const compactions = jest.spyOn(Level.prototype as never as { compactRange() }, "compactRange");

  await queue.clearMessages();
  await eventually(() => expect(compactions).toHaveBeenCalled());
  await Promise.all(sends);
  await emulator.stop();
  jest.restoreAllMocks();
  expect(seen.closed).toBeGreaterThan(0);
  expect(seen.batchesWhileOpen).toBe(0);

  const database = new Level(dataDirectory(location));
  const kinds = (await database.keys().all()).map((key) => key[0]);
  await database.close();
  expect(kinds.filter((kind) => kind === "s" || kind === "b")).toHaveLength(sends.length * 2);
});
