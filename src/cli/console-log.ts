import fs from "node:fs";
import path from "node:path";
import { messageOf, UsageError } from "../util/errors";
import type { LogLevel, LogSink } from "../util/log";
import { MIB } from "../util/units";
import type { ServerSettings } from "./server-flags";

/** Past this, a reader that has stopped reading loses lines rather than filling our memory. */
const MAX_UNREAD_BYTES = 4 * MIB;

export function consoleLog(
  { silent, verbose, debugFile }: ServerSettings,
  output: NodeJS.WriteStream,
): LogSink {
  const file = debugFile === undefined ? undefined : openLogFile(debugFile);
  // A closed pipe, as after `| head`, is no reason to stop serving.
  for (const stream of [output, process.stderr]) stream.on("error", () => {});
  const isShown = (level: LogLevel): boolean =>
    level === "warning" || (!silent && (verbose || level === "refusal"));
  const write = (level: LogLevel, line: string): void => {
    const entry = `${new Date().toISOString()} ${line}\n`;
    for (const stream of [file, isShown(level) && (level === "warning" ? process.stderr : output)]) {
      if (stream && stream.writable && stream.writableLength < MAX_UNREAD_BYTES) stream.write(entry);
    }
  };
  return Object.assign(write, { wants: (level: LogLevel) => file !== undefined || isShown(level) });
}

function openLogFile(file: string): fs.WriteStream {
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    const stream = fs.createWriteStream(file, { fd: fs.openSync(file, "a") });
    return stream.on("error", (error) =>
      console.error(`queuestone: ${file} cannot be written: ${error.message}`),
    );
  } catch (error) {
    throw new UsageError(`Cannot write the --debug file: ${messageOf(error)}`);
  }
}
