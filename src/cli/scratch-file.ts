import fs from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";

let directory: string | undefined;

/** A file that only this user can read, for what an in-memory server has no folder to keep in. */
export function scratchFile(name: string, content: string): string {
  if (!directory) process.once("exit", removeScratchFiles);
  directory ??= fs.mkdtempSync(path.join(tmpdir(), "queuestone-"));
  fs.writeFileSync(path.join(directory, name), content);
  return path.join(directory, name);
}

export function removeScratchFiles(): void {
  if (directory) fs.rmSync(directory, { recursive: true, force: true });
}
