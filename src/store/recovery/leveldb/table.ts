import { uncompress } from "snappyjs";
import { MIB } from "../../../util/units";
import { type RowChange, crc32c, ByteReader, masked, untilUnreadable } from "./bytes";

const FOOTER_BYTES = 48;
const MAGIC = 0xdb4775248b80fb57n;
/** The kind of compression, and the checksum. */
const TRAILER_BYTES = 5;
const SNAPPY = 1;
const MAX_BLOCK_BYTES = 64 * MIB;
/** After the key come one byte that says put or delete, and seven of sequence. */
const KEY_TAIL_BYTES = 8;

interface TableBlock {
  bytes: Buffer;
  isCompressed: boolean;
  isSound: boolean;
}

export function isSoundTable(table: Buffer): boolean {
  const listed = listedBlocks(table);
  return listed !== undefined && [...listed.data, ...listed.filters].every((block) => block.isSound);
}

/** All that can be read, from a damaged table too. */
export function* changesInTable(table: Buffer): Generator<RowChange> {
  for (const block of listedBlocks(table)?.data ?? findBlocks(table)) {
    for (const [key, value] of untilUnreadable(entriesOf(block))) {
      const tail = key.subarray(-KEY_TAIL_BYTES);
      // The index's own keys have the highest sequence there is.
      if (tail.length < KEY_TAIL_BYTES || tail[0]! > 1 || tail[7] !== 0) continue;
      yield {
        key: key.subarray(0, -KEY_TAIL_BYTES).toString(),
        sequence: tail.readUIntLE(1, 6),
        value: tail[0] === 1 ? value.toString() : undefined,
        isSound: block.isSound,
      };
    }
  }
}

/** Undefined if the footer or one of the two indexes is damaged. */
function listedBlocks(table: Buffer): { filters: TableBlock[]; data: TableBlock[] } | undefined {
  try {
    if (table.readBigUInt64LE(table.length - 8) !== MAGIC) return undefined;
    const blockFor = (handle: ByteReader): TableBlock => blockAt(table, handle.varint(), handle.varint());
    const blocksIn = (index: TableBlock): TableBlock[] =>
      Array.from(entriesOf(index), ([, handle]) => blockFor(new ByteReader(handle)));
    const footer = new ByteReader(table.subarray(-FOOTER_BYTES));
    const filterIndex = blockFor(footer);
    const dataIndex = blockFor(footer);
    if (!filterIndex.isSound || !dataIndex.isSound) return undefined;
    return { filters: blocksIn(filterIndex), data: blocksIn(dataIndex) };
  } catch {
    return undefined;
  }
}

/** Without an index, a block is known to end where a trailer has the checksum of all before it. */
function* findBlocks(table: Buffer): Generator<TableBlock> {
  let start = 0;
  let summedTo = 0;
  let crc = 0;
  for (let end = 0; end + TRAILER_BYTES <= table.length; end++) {
    if (table[end]! > SNAPPY) continue;
    crc = crc32c(table.subarray(summedTo, end + 1), crc);
    summedTo = end + 1;
    if (masked(crc) !== table.readUInt32LE(end + 1)) continue;
    yield blockAt(table, start, end - start);
    start = end + TRAILER_BYTES;
    summedTo = start;
    end = start;
    crc = 0;
  }
}

function blockAt(table: Buffer, start: number, size: number): TableBlock {
  const end = start + size;
  return {
    bytes: table.subarray(start, end),
    isCompressed: table[end] === SNAPPY,
    isSound: table.readUInt32LE(end + 1) === masked(crc32c(table.subarray(start, end + 1))),
  };
}

/** Each key is written as how much it shares with the one before, and the rest. */
function* entriesOf({ bytes, isCompressed }: TableBlock): Generator<[key: Buffer, value: Buffer]> {
  const content = isCompressed ? Buffer.from(uncompress(bytes, MAX_BLOCK_BYTES)) : bytes;
  const restartPoints = content.readUInt32LE(content.length - 4);
  const reader = new ByteReader(content.subarray(0, Math.max(0, content.length - 4 * (restartPoints + 1))));
  let key = Buffer.alloc(0);
  while (!reader.isAtEnd) {
    const sharedBytes = reader.varint();
    const keyBytes = reader.varint();
    const valueBytes = reader.varint();
    key = Buffer.concat([key.subarray(0, sharedBytes), reader.bytes(keyBytes)]);
    yield [key, reader.bytes(valueBytes)];
  }
}
