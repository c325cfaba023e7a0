import { ByteReader } from "./bytes";
import { recordsOf } from "./log";

const ManifestTag = { Comparator: 1, CompactPointer: 5, DeletedTable: 6, NewTable: 7 };

export interface TableFiles {
  /** Sizes by file name. */
  live: Map<string, number>;
  /** Those that a compaction has replaced, and that a kill may have left behind. */
  replaced: Set<string>;
}

/** What the sound records of a manifest say. */
export function tablesIn(manifest: Buffer): TableFiles {
  const tables: TableFiles = { live: new Map(), replaced: new Set() };
  for (const { bytes, isSound } of recordsOf(manifest)) {
    for (const reader = new ByteReader(bytes); isSound && !reader.isAtEnd;) readField(reader, tables);
  }
  return tables;
}

function readField(reader: ByteReader, { live, replaced }: TableFiles): void {
  const tag = reader.varint();
  // Every other field begins with a number: a level, or its whole value.
  if (tag !== ManifestTag.Comparator) reader.varint();
  if (tag === ManifestTag.Comparator || tag === ManifestTag.CompactPointer) reader.bytes();
  if (tag !== ManifestTag.DeletedTable && tag !== ManifestTag.NewTable) return;
  const name = `${String(reader.varint()).padStart(6, "0")}.ldb`;
  if (tag === ManifestTag.DeletedTable) {
    live.delete(name);
    replaced.add(name);
  } else {
    live.set(name, reader.varint());
    replaced.delete(name);
    // Its first and last keys.
    reader.bytes();
    reader.bytes();
  }
}
