import { pipeline } from "node:stream/promises";
import type { Command } from "commander";
import type { ExportRecord } from "../../kit/seeds/export-records";
import { exportText, JSON_SYNTAX, YAML_SYNTAX } from "../../kit/seeds/export-text";
import { isYamlName } from "../../kit/seeds/file";
import { messageOf, UsageError } from "../../util/errors";
import { plural } from "../../util/plural";
import { MIB } from "../../util/units";
import { type OptionalArguments, addClientCommand } from "../client-command";
import { interruptibly } from "../interruption";
import { MessageProgress } from "../output";
import type { Session } from "../session";
import { writeWholeFile } from "../whole-file";

const LARGE_YAML_LENGTH = 16 * MIB;

export function addTo(program: Command): void {
  addClientCommand(
    program,
    "export [file]",
    "write everything as a seed: JSON, or YAML for a .yaml file",
    exportTo,
  );
}

async function exportTo({ emulator, transport, show }: Session, [file]: OptionalArguments): Promise<void> {
  const total = (await emulator.queues()).reduce((sum, { counts }) => sum + counts.total, 0);
  const progress = new MessageProgress("Exported", total);
  let messages = 0;
  let damaged = 0;
  async function* countedRecords(): AsyncGenerator<ExportRecord> {
    for await (const record of transport.export()) {
      yield record;
      if ("outline" in record) continue;
      messages += record.messages.length;
      damaged += record.end?.damaged ?? 0;
      progress.update(messages);
    }
  }
  const text = isYamlName(file ?? "")
    ? warnIfLarge(exportText(countedRecords(), YAML_SYNTAX))
    : exportText(countedRecords(), JSON_SYNTAX);
  try {
    await (file === undefined ? pipeline(text, process.stdout, { end: false }) : save(file, text));
  } finally {
    progress.finish();
  }
  if (file !== undefined)
    show({ file, messages }, () => `Exported ${plural(messages, "message")} to ${file}.`);
  if (damaged > 0)
    throw new UsageError(
      `The export lacks ${plural(damaged, "damaged message")}. "damagedMessages" in it shows where.`,
    );
}

function save(file: string, text: AsyncIterable<string>): Promise<void> {
  return interruptibly((signal) =>
    writeWholeFile(file, text, signal).catch((error: unknown) => {
      throw new UsageError(`Cannot write the export: ${messageOf(signal.reason ?? error)}`);
    }),
  );
}

async function* warnIfLarge(yaml: AsyncIterable<string>): AsyncGenerator<string> {
  let length = 0;
  for await (const chunk of yaml) {
    if (length < LARGE_YAML_LENGTH && length + chunk.length >= LARGE_YAML_LENGTH)
      console.error(
        "YAML is imported whole, and this may be too large for that. A .json export imports at any size.",
      );
    length += chunk.length;
    yield chunk;
  }
}
