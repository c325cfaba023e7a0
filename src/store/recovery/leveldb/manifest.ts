import { Cursor } from "./bytes";
import { recordsOf } from "./log";

const Tag = { Comparator: 1, CompactPointer: 5, DeletedTable: 6, NewTable: 7 };

export interface Tables {
  /** Sizes by file name. */
  live: Map<string, number>;
  /** Those that a compaction has replaced, and that a kill may have left behind. */
  replaced: Set<string>;
}

/** What the sound records of a manifest say. */
export function tablesIn(manifest: Buffer): Tables {
  const tables: Tables = { live: new Map(), replaced: new Set() };
  for (const { bytes, isSound } of recordsOf(manifest)) {
    for (const cursor = new Cursor(bytes); isSound && !cursor.isAtEnd;) readField(cursor, tables);
  }
  return tables;
}

function readField(cursor: Cursor, { live, replaced }: Tables): void {
  const tag = cursor.varint();
  // Every other field begins with a number: a level, or its whole value.
  if (tag !== Tag.Comparator) cursor.varint();
  if (tag === Tag.Comparator || tag === Tag.CompactPointer) cursor.bytes();
  if (tag !== Tag.DeletedTable && tag !== Tag.NewTable) return;
  const name = `${String(cursor.varint()).padStart(6, "0")}.ldb`;
  if (tag === Tag.DeletedTable) {
    live.delete(name);
    replaced.add(name);
  } else {
    live.set(name, cursor.varint());
    replaced.delete(name);
    // Its first and last keys.
    cursor.bytes();
    cursor.bytes();
  }
}
