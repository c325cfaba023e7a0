import type { Body, Message } from "../../engine/message";
import type { StoreOwner } from "../../engine/store";
import { BulkWriter, openDatabase, type Sink } from "../database";
import type { Digest } from "../digest";
import type { Folder } from "../folder";
import { LastWriteFile } from "../last-write";
import { RowWriter } from "../row-writer";

interface Original {
  owner: StoreOwner;
  batch: number;
  readBody(generation: number, message: Message): Body | undefined;
  /**
   * For an engine that goes on deciding meanwhile. It is called in the step that writes all but the bodies,
   * gives `sink` the changes made so far, and takes over `digest` for those to come.
   */
  handOver?(sink: Sink, rows: RowWriter): void;
}

/**
 * Writes all that the engine holds as a new database, ready to be swapped in. A migration, a repair and the way
 * around a damaged file all end in this.
 */
export async function rewrite(
  folder: Folder,
  original: Original,
): Promise<{ directory: string; digest: Digest }> {
  const { owner, batch } = original;
  const directory = folder.newScratch();
  const database = await openDatabase(directory, true);
  const filler = new BulkWriter(database);
  const rows = new RowWriter(filler);
  try {
    for (const { record, messages } of owner.state().queues) {
      for (const message of [...messages]) {
        const body = original.readBody(record.generation, message);
        if (body) rows.saveBody(record.generation, message, body);
        else message.bodyChecksum = undefined;
        if (filler.isFull) await filler.flush();
      }
    }
    original.handOver?.(filler, rows);
    saveAllButBodies(owner, rows);
    rows.putCheckpoint(owner.checkpoint(), batch);
    await filler.flush();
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
