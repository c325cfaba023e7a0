import type { Body, Message } from "../../engine/message";
import type { StoreOwner } from "../../engine/store";
import { BulkWriter, openDatabase, type RowSink } from "../database";
import type { RowDigest } from "../digest";
import type { DataFolder } from "../folder";
import { LastWriteFile } from "../last-write";
import { type LoadResult, readBodyFrom, type RowSource } from "../read-rows";
import { RowWriter } from "../row-writer";
import { swapIn } from "./swap";

interface RewriteInput {
  owner: StoreOwner;
  batch: number;
  readBody(generation: number, message: Message): Body | undefined;
  /**
   * For an engine that keeps running during the rewrite. It is called in the step that writes all but the bodies,
   * gives `sink` the changes made so far, and takes over `digest` for those to come.
   */
  handOver?(sink: RowSink, rows: RowWriter): void;
}

/** For a migration or a repair: replaces the folder's database with what the engine has loaded from `source`. */
export async function replaceDatabase(
  folder: DataFolder,
  source: RowSource,
  owner: StoreOwner,
): Promise<LoadResult & { oldFiles: string }> {
  const { batch } = source;
  const { directory, digest } = await rewrite(folder, {
    owner,
    batch,
    readBody: readBodyFrom.bind(null, source),
  });
  return { batch, digest, retired: new Set(), oldFiles: swapIn(folder, directory) };
}

/** Writes the engine's whole state as a new database, ready to be swapped in. */
export async function rewrite(
  folder: DataFolder,
  input: RewriteInput,
): Promise<{ directory: string; digest: RowDigest }> {
  const { owner, batch } = input;
  const directory = folder.newScratch();
  const database = await openDatabase(directory, true);
  const writer = new BulkWriter(database);
  const rows = new RowWriter(writer);
  try {
    for (const { record, messages } of owner.state().queues) {
      for (const message of [...messages]) {
        const body = input.readBody(record.generation, message);
        if (body) rows.saveBody(record.generation, message, body);
        else message.bodyChecksum = undefined;
        if (writer.isFull) await writer.flush();
      }
    }
    input.handOver?.(writer, rows);
    saveAllButBodies(owner, rows);
    rows.putCheckpoint(owner.checkpoint(), batch);
    await writer.flush();
  } finally {
    await database.close();
  }
  new LastWriteFile(directory, { batch, syncedBatch: batch }).close();
  return { directory, digest: rows.digest };
}

function saveAllButBodies(owner: StoreOwner, rows: RowWriter): void {
  const { namespaces, queues, pendingWork } = owner.state();
  for (const item of pendingWork) rows.savePendingItem(item);
  for (const record of namespaces) rows.saveNamespace(record);
  for (const { record, messages, memos, servedGroups } of queues) {
    const { generation } = record;
    rows.saveQueue(record);
    for (const message of messages) {
      rows.saveMessage(generation, message);
      if (message.bodyChecksum === undefined) owner.bodyLost(record, message);
    }
    for (const memo of memos) rows.saveMemo(generation, memo);
    for (const served of servedGroups) rows.saveServedGroup(generation, served);
  }
}
