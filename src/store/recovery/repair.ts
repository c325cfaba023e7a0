import fs from "node:fs";
import path from "node:path";
import { Engine } from "../../engine/engine";
import type { QueueLoader, QueueRecord, StoreOwner } from "../../engine/store";
import { UsageError } from "../../util/errors";
import { chunksOf } from "../database";
import { Folder } from "../folder";
import type { Inspection } from "./inspection";
import { describeLostTail, type LoadResult, readBodyFrom, replace } from "../load-result";
import { LastWriteFile } from "../last-write";
import { LevelStore } from "../level-store";
import { forEachSoundRow, loadRows, type Source, sourceOf } from "../load";
import { decodeState, keys, numberInKey, ranges } from "../rows";

export interface RepairReport {
  queues: number;
  messages: number;
  /** How what was found differs from what was written. */
  problems: string[];
  /** The messages whose bodies are gone. */
  lostMessages: { queue: string; id: string }[];
  /** A file of the sound bodies whose queue or state is gone, one to a line in JSON. */
  unplaced?: { file: string; count: number };
  oldFiles: string;
}

/** Keeps all that is sound, and moves the old files aside. */
export async function repair(location: string): Promise<RepairReport> {
  const folder = new Folder(location);
  if (folder.isNew)
    throw new UsageError(`There is no data in ${folder.directory}. Name the folder with --location.`);
  let report!: RepairReport;
  const store = new LevelStore(folder, true, async (inspection, owner) => {
    const salvaged = await salvage(inspection, owner);
    report = salvaged.report;
    return salvaged.intake;
  });
  const engine = await Engine.open(store);
  await engine.close();
  return report;
}

async function salvage(
  inspection: Inspection,
  owner: StoreOwner,
): Promise<{ intake: LoadResult; report: RepairReport }> {
  const source = await sourceOf(await inspection.openSalvage());
  inspection.folder.refuseNewer(source.checkpoint?.format);
  await dropStaleStates(source);
  const lostMessages: RepairReport["lostMessages"] = [];
  const placed = new Set<string>();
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
        placed.add(keys.body(record.generation, message.sequence));
        loader.message(message);
      },
    };
  };
  const { problems, retired } = await loadRows(source, { ...owner, restoreQueue });
  owner.restoreCheckpoint({ ...owner.checkpoint(), serial });
  const lostTail = describeLostTail(
    source.checkpoint?.batch ?? 0,
    LastWriteFile.read(inspection.folder.directory)?.batch,
  );
  if (lostTail) problems.push(lostTail);

  const { intake, oldFiles } = await replace(inspection, source, owner);
  const file = path.join(oldFiles, "unplaced-messages.jsonl");
  const count = await writeBodies(source, file, (key) => !placed.has(key) && !retired.has(numberInKey(key)));
  const { queues, messages } = owner.checkpoint().totals;
  const report: RepairReport = { queues, messages, problems, lostMessages, oldFiles };
  if (count > 0) report.unplaced = { file, count };
  return { intake, report };
}

/** Each lease moves a state row to a new key, so a lost deletion leaves a message with two. */
async function dropStaleStates(source: Source): Promise<void> {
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
  { database, format }: Source,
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
