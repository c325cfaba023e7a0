import fs from "node:fs";
import type { StoreOwner } from "../engine/store";
import type { FolderInspection } from "./recovery/inspection";
import { describeLostTail, LAST_WRITE_FILE, type LastWrite, LastWriteFile } from "./last-write";
import { type LoadResult, loadRows, type RowSource, rowSourceOf } from "./read-rows";
import { replaceDatabase } from "./recovery/rewrite";
import { currentFormat } from "./rows";

/** Gives the engine what the folder holds, if that is all that was acknowledged. An older format is migrated. */
export async function loadFolder(inspection: FolderInspection, owner: StoreOwner): Promise<LoadResult> {
  const { folder } = inspection;
  const damagedFiles = inspection.damagedFiles();
  const lastWrite = LastWriteFile.read(folder.directory);
  const beforeGap = await sourceBeforeGap(inspection, damagedFiles, lastWrite);
  const isDamaged = damagedFiles.length > 0 && !beforeGap;
  const source =
    beforeGap ?? (await rowSourceOf(await (isDamaged ? inspection.openSalvage() : inspection.openCopy())));
  folder.refuseNewer(source.checkpoint?.format);
  const { batch, digest, retired, problems } = await loadRows(source, owner);

  const lostTail = describeLostTail(batch, lastWrite?.batch);
  if (lostTail && (isDamaged || batch < lastWrite!.syncedBatch)) problems.push(lostTail);
  const checksumProblem = `${damagedFiles.join(" and ")} ${damagedFiles.length > 1 ? "fail their checksums" : "fails its checksum"}`;
  if (problems.length > 0)
    throw folder.damaged([...(isDamaged ? [checksumProblem] : []), ...problems].join("; "));

  if (lostTail) {
    owner.warn(
      `In ${folder.directory}, ${lostTail}: they were lost before they were synced. All that came before is whole.`,
    );
  } else if (!lastWrite && batch > 0) {
    const doubt = "so the loss of the latest writes cannot be ruled out.";
    const file = folder.file(LAST_WRITE_FILE);
    if (LastWriteFile.isBlank(folder.directory))
      owner.note(`${file} is blank, as after a power cut, ${doubt}`);
    else owner.warn(`${file} is missing or damaged, ${doubt}`);
  }
  if (damagedFiles.length === 0 && source.format === currentFormat) return { batch, digest, retired };

  const { oldFiles, ...replacement } = await replaceDatabase(folder, source, owner);
  if (isDamaged) owner.warn(folder.describeRewrite(checksumProblem, oldFiles));
  else if (beforeGap)
    owner.note(`A write was left unfinished, as by a power cut. The old files are in ${oldFiles}.`);
  else fs.rmSync(oldFiles, { recursive: true });
  return replacement;
}

/** A gap among writes that were never synced is no damage: the data ends there. */
async function sourceBeforeGap(
  inspection: FolderInspection,
  damagedFiles: string[],
  lastWrite: LastWrite | undefined,
): Promise<RowSource | undefined> {
  const database =
    lastWrite && damagedFiles.length === 1 && (await inspection.openBeforeGap(damagedFiles[0]!));
  if (!database) return undefined;
  const source = await rowSourceOf(database);
  return source.batch >= lastWrite.syncedBatch ? source : undefined;
}
