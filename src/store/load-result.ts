import fs from "node:fs";
import type { Body, Message } from "../engine/message";
import type { StoreOwner } from "../engine/store";
import { plural } from "../util/plural";
import type { Digest } from "./digest";
import type { Inspection } from "./recovery/inspection";
import { LAST_WRITE_FILE, type LastWrite, LastWriteFile } from "./last-write";
import { loadRows, type Source, sourceOf } from "./load";
import { rewrite } from "./recovery/rewrite";
import { keys, presentFormat } from "./rows";
import { swapIn } from "./recovery/swap";

/** Where writing goes on from. */
export interface LoadResult {
  batch: number;
  digest: Digest;
  retired: Set<number>;
}

export type TakeIn = (inspection: Inspection, owner: StoreOwner) => Promise<LoadResult>;

/** Gives the engine what the folder holds, if that is all that was acknowledged. An older format is migrated. */
export const takeIn: TakeIn = async (inspection, owner) => {
  const { folder } = inspection;
  const damagedFiles = inspection.damagedFiles();
  const lastWrite = LastWriteFile.read(folder.directory);
  const beforeGap = await sourceBeforeGap(inspection, damagedFiles, lastWrite);
  const isDamaged = damagedFiles.length > 0 && !beforeGap;
  const source =
    beforeGap ?? (await sourceOf(await (isDamaged ? inspection.openSalvage() : inspection.openCopy())));
  folder.refuseNewer(source.checkpoint?.format);
  const { digest, retired, problems } = await loadRows(source, owner);

  const batch = source.checkpoint?.batch ?? 0;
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
  if (damagedFiles.length === 0 && source.format === presentFormat) return { batch, digest, retired };

  const { intake, oldFiles } = await replace(inspection, source, owner);
  if (isDamaged) owner.warn(folder.describeMending(checksumProblem, oldFiles));
  else if (beforeGap)
    owner.note(`A write was left unfinished, as by a power cut. The old files are in ${oldFiles}.`);
  else fs.rmSync(oldFiles, { recursive: true });
  return intake;
};

/** A gap among writes that were never synced is no damage: the data ends there. */
async function sourceBeforeGap(
  inspection: Inspection,
  damagedFiles: string[],
  lastWrite: LastWrite | undefined,
): Promise<Source | undefined> {
  const database =
    lastWrite && damagedFiles.length === 1 && (await inspection.openBeforeGap(damagedFiles[0]!));
  if (!database) return undefined;
  const source = await sourceOf(database);
  return (source.checkpoint?.batch ?? 0) >= lastWrite.syncedBatch ? source : undefined;
}

export function describeLostTail(batch: number, acknowledged = 0): string | undefined {
  return batch < acknowledged
    ? `the last ${acknowledged - batch} of ${plural(acknowledged, "write")} are gone`
    : undefined;
}

export function readBodyFrom(
  { database, format }: Source,
  generation: number,
  message: Message,
): Body | undefined {
  const key = keys.body(generation, message.sequence);
  return format.bodyOf(key, database.getSync(key) ?? "", message);
}

/** Puts what the engine has loaded from `source` in the place of the folder's database. */
export async function replace(
  { folder }: Inspection,
  source: Source,
  owner: StoreOwner,
): Promise<{ intake: LoadResult; oldFiles: string }> {
  const batch = source.checkpoint?.batch ?? 0;
  const readBody = (generation: number, message: Message): Body | undefined =>
    readBodyFrom(source, generation, message);
  const { directory, digest } = await rewrite(folder, { owner, batch, readBody });
  return { intake: { batch, digest, retired: new Set() }, oldFiles: swapIn(folder, directory) };
}
