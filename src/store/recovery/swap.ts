// Replaces the folder's database with a new one. After a crash at any point, the next start finds either
// the old one untouched, or a swap that it can finish.
import fs from "node:fs";
import path from "node:path";
import { realNow } from "../../util/real-time";
import { syncDirectory } from "../files";
import type { DataFolder } from "../folder";
import { FORMAT_VERSION } from "../rows";

/** The new database has the first name while the old files leave, and the second while its own arrive. */
const WAITING = "swap-waiting";
const ARRIVING = "swap-arriving";
const REPLACED = "swap-replaced";
/** All but LOCK, which must stay the same file. */
const DATABASE_FILE = /^(\d+\.(log|ldb)|MANIFEST-\d+|CURRENT|LOG(\.old)?|LAST-WRITE)$/;

/** Both databases must be closed. Returns the folder that has the old files. */
export function swapIn(folder: DataFolder, directory: string): string {
  syncDirectory(directory);
  fs.renameSync(directory, folder.file(WAITING));
  syncDirectory(folder.directory);
  folder.markFormat();
  return finishSwap(folder)!;
}

/** Returns the folder that has the old files, if there was a swap to finish. */
export function finishSwap(folder: DataFolder): string | undefined {
  const waiting = folder.file(WAITING);
  const arriving = folder.file(ARRIVING);
  const replaced = folder.file(REPLACED);
  // Until FORMAT has changed, an older release may have gone on writing to the old files.
  if ((folder.statedFormat ?? FORMAT_VERSION) < FORMAT_VERSION)
    fs.rmSync(waiting, { recursive: true, force: true });
  if (fs.existsSync(waiting)) {
    fs.mkdirSync(replaced, { recursive: true });
    moveDatabase(folder.directory, replaced);
    fs.renameSync(waiting, arriving);
    syncDirectory(folder.directory);
  }
  if (fs.existsSync(arriving)) {
    moveDatabase(arriving, folder.directory);
    fs.rmSync(arriving, { recursive: true });
  }
  if (!fs.existsSync(replaced)) return undefined;
  const kept = folder.file(`old-files-${new Date(realNow()).toISOString().replace(/[:.]/g, "-")}`);
  fs.renameSync(replaced, kept);
  return kept;
}

function moveDatabase(from: string, to: string): void {
  for (const name of fs.readdirSync(from)) {
    if (DATABASE_FILE.test(name)) fs.renameSync(path.join(from, name), path.join(to, name));
  }
  syncDirectory(to);
  syncDirectory(from);
}
