import fs from "node:fs";
import { pipeline } from "node:stream/promises";

/** The file gets all of the text, or stays as it was. */
export async function writeWholeFile(
  file: string,
  text: AsyncIterable<string>,
  signal: AbortSignal,
): Promise<void> {
  const existing = fs.statSync(file, { throwIfNoEntry: false });
  // A device or a pipe must not be replaced.
  if (existing && !existing.isFile()) return pipeline(text, fs.createWriteStream(file), { signal });
  const target = existing ? fs.realpathSync(file) : file;
  const partial = `${target}.${process.pid}.partial`;
  const fd = fs.openSync(partial, "wx", existing?.mode);
  try {
    await pipeline(text, fs.createWriteStream(partial, { fd, flush: true }), { signal });
    fs.renameSync(partial, target);
  } finally {
    fs.rmSync(partial, { force: true });
  }
}
