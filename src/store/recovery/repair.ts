import fs from "node:fs";
import path from "node:path";
import { Engine } from "../../engine/engine";
import type { QueueLoader, QueueRecord, StoreOwner } from "../../engine/store";
import { UsageError } from "../../util/errors";
import { chunksOf } from "../database";
import { DataFolder } from "../folder";
import type { FolderInspection } from "./inspection";
import { replaceDatabase } from "./rewrite";
import { describeLostTail, LastWriteFile } from "../last-write";
import { LevelStore } from "../level-store";
import {
  forEachSoundRow,
  type LoadResult,
  loadRows,
  readBodyFrom,
  type RowSource,
  rowSourceOf,
} from "../read-rows";
import { decodeState, keys, numberInKey, ranges } from "../rows";

export interface RepairReport {
  queues: number;
  messages: number;
  /** How what was found differs from what was written. */
  problems: string[];
  /** The messages whose bodies are gone. */
  lostMessages: { queue: string; id: string }[];
  /** A JSON Lines file of the sound bodies whose queue or state is gone. */
  unplaced?: { file: string; count: number };
  oldFiles: string;
}

/** Keeps all that is sound, and moves the old files aside. */
export async function repair(location: string): Promise<RepairReport> {
  const folder = new DataFolder(location);
  if (folder.isNew)
    throw new UsageError(`There is no data in ${folder.directory}. Name the folder with --location.`);
  let report!: RepairReport;
  const store = new LevelStore(folder, true, async (inspection, owner) => {
    const salvaged = await salvage(inspection, owner);
    report = salvaged.report;
    return salvaged;
  });
  const engine = await Engine.open(store);
  await engine.close();
  return report;
}

async function salvage(
  inspection: FolderInspection,
  owner: StoreOwner,
): Promise<LoadResult & { report: RepairReport }> {
  const { folder } = inspection;
  const source = await rowSourceOf(await inspection.openSalvage());
  folder.refuseNewer(source.checkpoint?.format);
  await dropStaleStates(source);
  const lostMessages: RepairReport["lostMessages"] = [];
  const keptBodies = new Set<string>();
  // The checkpoint may be an old one, and no number may be given out twice.
  let serial = 0;
  const restoreQueue = (record: QueueRecord): QueueLoader => {
    const loader = owner.restoreQueue(record);
    serial = Math.max(serial, record.generation);
    return {
      ...loader,
      message(message) {
        serial = Math.max(serial, message.token);
        if (!readBodyFrom(source, record.generation, message))
          return void lostMessages.push({ queue: record.name, id: message.id });
        if (message.state === "damaged") message.state = "ready";
        keptBodies.add(keys.body(record.generation, message.sequence));
        loader.message(message);
      },
    };
  };
  const { problems, retired } = await loadRows(source, { ...owner, restoreQueue });
  owner.restoreCheckpoint({ ...owner.checkpoint(), serial });
  const lostTail = describeLostTail(source.batch, LastWriteFile.read(folder.directory)?.batch);
  if (lostTail) problems.push(lostTail);

  const { oldFiles, ...replacement } = await replaceDatabase(folder, source, owner);
  const file = path.join(oldFiles, "unplaced-messages.jsonl");
  const count = await writeBodies(
    source,
    file,
    (key) => !keptBodies.has(key) && !retired.has(numberInKey(key)),
  );
  const { queues, messages } = owner.checkpoint().totals;
  const report: RepairReport = { queues, messages, problems, lostMessages, oldFiles };
  if (count > 0) report.unplaced = { file, count };
  return { ...replacement, report };
}

/** Each lease moves a state row to a new key, so a lost deletion leaves a message with two. */
async function dropStaleStates(source: RowSource): Promise<void> {
  const newest = new Map<string, { key: string; token: number }>();
  const stale: string[] = [];
  await forEachSoundRow(source, ranges.states, (key, content, checksum) => {
    const { id, token } = decodeState(key, content, checksum);
    const name = `${numberInKey(key)} ${id}`;
    const other = newest.get(name);
    if (other) stale.push(other.token > token ? key : other.key);
    if (!other || other.token <= token) newest.set(name, { key, token });
  });
  await source.database.batch(stale.map((key) => ({ type: "del", key })));
}

async function writeBodies(
  { database, format }: RowSource,
  file: string,
  isWanted: (key: string) => boolean,
): Promise<number> {
  let count = 0;
  for await (const rows of chunksOf(database, ranges.bodies)) {
    const bodies = rows.flatMap(([key, row]) => (isWanted(key) && format.bodyOf(key, row)) || []);
    if (bodies.length > 0)
      fs.appendFileSync(file, bodies.map((body) => `${JSON.stringify(body)}\n`).join(""));
    count += bodies.length;
  }
  return count;
}
