import type { PendingItem } from "../engine/pending-work";
import type { Body, Message } from "../engine/message";
import type { Memo } from "../engine/memos";
import type { NamespaceRecord, QueueLoader, QueueRecord, StoreOwner, ServedGroup } from "../engine/store";
import { plural } from "../util/plural";
import { chunksOf, type Database } from "./database";
import { RowDigest } from "./digest";
import { format1, isFormat1 } from "./recovery/format-1";
import {
  type CheckpointRow,
  decodeState,
  type RowFormat,
  type KeyRange,
  keys,
  numberInKey,
  currentFormat,
  ranges,
  statedChecksum,
} from "./rows";

/** The state from which writing continues. */
export interface LoadResult {
  batch: number;
  digest: RowDigest;
  retired: Set<number>;
}

/** A database, and how to read it. */
export interface RowSource {
  database: Database;
  format: RowFormat;
  checkpoint: CheckpointRow | undefined;
  /** The number of the last batch that it has. */
  batch: number;
}

/** The rows say which format they have, so a FORMAT file that is lost costs nothing. */
export async function rowSourceOf(database: Database): Promise<RowSource> {
  const row = database.getSync(keys.checkpoint);
  const sample = row ?? (await database.values({ ...ranges.queues, limit: 1 }).all())[0];
  const format = isFormat1(sample ?? "") ? format1(database) : currentFormat;
  const content = row && format.contentOf(keys.checkpoint, row);
  const checkpoint = content ? (JSON.parse(content) as CheckpointRow) : undefined;
  return { database, format, checkpoint, batch: checkpoint?.batch ?? 0 };
}

export function readBodyFrom(
  { database, format }: RowSource,
  generation: number,
  message: Message,
): Body | undefined {
  const key = keys.body(generation, message.sequence);
  return format.bodyOf(key, database.getSync(key) ?? "", message);
}

/** Returns how many rows were damaged. */
export async function forEachSoundRow(
  { database, format }: RowSource,
  range: KeyRange,
  visit: (key: string, content: string, checksum: number) => void,
): Promise<number> {
  let damagedRows = 0;
  for await (const rows of chunksOf(database, range)) {
    for (const [key, row] of rows) {
      const content = format.contentOf(key, row);
      if (content === undefined) damagedRows++;
      else visit(key, content, statedChecksum(row));
    }
  }
  return damagedRows;
}

/** Hands every sound row to the engine, and lists how they differ from what the checkpoint describes. */
export async function loadRows(
  source: RowSource,
  owner: StoreOwner,
): Promise<LoadResult & { problems: string[] }> {
  const { checkpoint, batch } = source;
  const digest = new RowDigest();
  const retired = new Set<number>();
  const loaders = new Map<number, QueueLoader>();
  let damagedRows = 0;
  const load = async <Value>(range: KeyRange, take: (value: Value) => unknown): Promise<void> => {
    damagedRows += await forEachSoundRow(source, range, (key, content, checksum) => {
      digest.set(key, checksum);
      take(JSON.parse(content) as Value);
    });
  };
  const loadIntoQueues = async (
    range: KeyRange,
    take: (loader: QueueLoader, key: string, content: string, checksum: number) => void,
  ): Promise<void> => {
    damagedRows += await forEachSoundRow(source, range, (key, content, checksum) => {
      const generation = numberInKey(key);
      const loader = loaders.get(generation);
      if (!loader) return;
      digest.add(generation, checksum);
      take(loader, key, content, checksum);
    });
  };

  if (checkpoint) owner.restoreCheckpoint(checkpoint);
  await load<NamespaceRecord>(ranges.namespaces, (record) => owner.restoreNamespace(record));
  await load<QueueRecord>(ranges.queues, (record) =>
    loaders.set(record.generation, owner.restoreQueue(record)),
  );
  await load<PendingItem>(ranges.pendingWork, (item) => owner.restorePendingItem(item));
  await load<number>(ranges.retired, (generation) => retired.add(generation));
  await loadIntoQueues(ranges.states, (loader, ...row) => loader.message(decodeState(...row)));
  await loadIntoQueues(ranges.memos, (loader, _, content) => loader.memo(JSON.parse(content) as Memo));
  await loadIntoQueues(ranges.servedGroups, (loader, _, content) =>
    loader.servedGroup(JSON.parse(content) as ServedGroup),
  );

  const problems = compare(checkpoint, owner, digest);
  if (damagedRows > 0) problems.unshift(`${plural(damagedRows, "row")} cannot be read`);
  return { batch, digest, retired, problems };
}

function compare(checkpoint: CheckpointRow | undefined, owner: StoreOwner, digest: RowDigest): string[] {
  const found = owner.checkpoint().totals;
  if (!checkpoint)
    return digest.value === 0 && found.queues === 0 ? [] : ["the record of what it should hold is gone"];
  const problems = (["queue", "message"] as const)
    .filter((noun) => found[`${noun}s`] !== checkpoint.totals[`${noun}s`])
    .map(
      (noun) =>
        `it should hold ${plural(checkpoint.totals[`${noun}s`], noun)} and holds ${found[`${noun}s`]}`,
    );
  const isSame = checkpoint.digest === undefined || checkpoint.digest === digest.value;
  return problems.length > 0 || isSame
    ? problems
    : ["some changes are missing, so a message or a setting may be as it was earlier"];
}
