import fs from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";

let directory: string | undefined;

/** A folder that only this user can read, and that goes when the command ends. */
export function scratchFolder(): string {
  if (!directory) process.once("exit", removeScratchFiles);
  return (directory ??= fs.mkdtempSync(path.join(tmpdir(), "queuestone-")));
}

/** For what an in-memory server has no folder to keep in. */
export function scratchFile(name: string, content: string): string {
  const file = path.join(scratchFolder(), name);
  fs.writeFileSync(file, content);
  return file;
}

export function removeScratchFiles(): void {
  if (directory) fs.rmSync(directory, { recursive: true, force: true });
}
