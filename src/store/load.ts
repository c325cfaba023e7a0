import type { Memo } from "../engine/memos";
import type { QueueLoader, QueueRecord, StoreOwner } from "../engine/store";
import type { Database, Medium, Opened } from "./medium";
import { type CheckpointRow, decodeState, type KeyRange, keys, ranges } from "./rows";
import { chunksOf, SCAN_OPTIONS } from "./scan";

export interface Loaded {
  batch: number;
  retiredGenerations: number[];
  /** Second state rows of one message, which a lost write can leave. */
  strayKeys: string[];
}

/** Hands every row to the engine, and makes sure that none has gone missing. */
export async function loadRows(medium: Medium, opened: Opened, owner: StoreOwner): Promise<Loaded> {
  const { database, acknowledgedBatches } = opened;
  const isSalvage = acknowledgedBatches === undefined;
  const checkpointRow = database.getSync(keys.checkpoint);
  const checkpoint = checkpointRow === undefined ? undefined : (JSON.parse(checkpointRow) as CheckpointRow);
  const batch = checkpoint?.batch ?? 0;
  if (!isSalvage && batch < acknowledgedBatches) {
    throw medium.damaged(
      `the last ${acknowledgedBatches - batch} of ${acknowledgedBatches} writes are gone`,
      true,
    );
  }
  if (checkpoint) owner.restoreCheckpoint(checkpoint);

  await forEachRow(database, ranges.settings, (row) =>
    owner.restoreSettings(...(JSON.parse(row) as [string, unknown])),
  );
  const loaders = new Map<number, QueueLoader>();
  await forEachRow(database, ranges.queues, (row) => {
    const record = JSON.parse(row) as QueueRecord;
    loaders.set(record.generation, owner.restoreQueue(record));
  });
  const retiredGenerations: number[] = [];
  await forEachRow(database, ranges.retired, (row) => retiredGenerations.push(Number(row)));

  const strayKeys: string[] = [];
  const salvaged = new Set<string>();
  await forEachRow(database, ranges.states, (row) => {
    const { generation, message } = decodeState(row);
    if (isSalvage) {
      const bodyKey = keys.body(generation, message.sequence);
      if (salvaged.has(bodyKey)) {
        return void strayKeys.push(keys.state(generation, message.visibleAt, message.sequence));
      }
      salvaged.add(bodyKey);
    }
    loaders.get(generation)?.message(message);
  });
  await forEachRow(database, ranges.memos, (row) => {
    const [generation, memo] = JSON.parse(row) as [number, Memo];
    loaders.get(generation)?.memo(memo);
  });

  const found = owner.checkpoint().totals;
  for (const kind of ["queues", "messages"] as const) {
    const expected = checkpoint?.totals[kind] ?? 0;
    if (isSalvage || found[kind] === expected) continue;
    throw medium.damaged(`it should hold ${expected} ${kind} and holds ${found[kind]}`, true);
  }
  return { batch, retiredGenerations, strayKeys };
}

async function forEachRow(database: Database, range: KeyRange, visit: (row: string) => void): Promise<void> {
  for await (const rows of chunksOf(database.values({ ...range, ...SCAN_OPTIONS }))) rows.forEach(visit);
}
