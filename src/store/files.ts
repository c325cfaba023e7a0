import fs from "node:fs";
import { codeOf } from "../util/errors";

/** Undefined if nothing is there, also when a file stands where a parent folder should be. */
export function statOf(file: string): fs.BigIntStats | undefined {
  try {
    return fs.statSync(file, { bigint: true, throwIfNoEntry: false });
  } catch (error) {
    if (codeOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** A copy under the same name is not the same file. */
export function isSameFile(one: fs.BigIntStats | undefined, other: fs.BigIntStats): boolean {
  return one?.ino === other.ino && one.dev === other.dev;
}

/** Undefined if it fails. */
export function attempt<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** Makes the names in a folder outlive a power cut. */
export function syncDirectory(directory: string): void {
  // Windows cannot open a folder, and journals its renames by itself.
  if (process.platform === "win32") return;
  const descriptor = fs.openSync(directory, "r");
  try {
    fs.fsyncSync(descriptor);
  } catch (error) {
    // Some shared and network file systems cannot sync a folder.
    if (codeOf(error) !== "EINVAL") throw error;
  } finally {
    fs.closeSync(descriptor);
  }
}
