// This folder reads LevelDB's files without LevelDB, which skips their checksums when it reads, and aborts the
// process on some damage. The layouts are those of table_format.md and log_format.md in its documentation.
import { buf as crc32c } from "crc-32/crc32c";

const MASK_DELTA = 0xa282ead8;

export { crc32c };

/** A checksum as LevelDB stores it. */
export function masked(crc: number): number {
  return (((crc >>> 15) | (crc << 17)) + MASK_DELTA) >>> 0;
}

/** A put, or without a value a deletion. Of those for one key, the highest sequence wins. */
export interface RowChange {
  key: string;
  sequence: number;
  value: string | undefined;
  /** Whether the block or record that it came from passed its checksum. */
  isSound: boolean;
}

/** Throws a RangeError past the end. */
export class ByteReader {
  private position = 0;

  constructor(private readonly buffer: Buffer) {}

  get isAtEnd(): boolean {
    return this.position >= this.buffer.length;
  }

  varint(): number {
    let value = 0;
    for (let scale = 1; ; scale *= 0x80) {
      const byte = this.buffer.readUInt8(this.position++);
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
  }

  /** By default its length comes first. */
  bytes(length = this.varint()): Buffer {
    if (!(this.position + length <= this.buffer.length)) throw new RangeError("It runs past its end.");
    const start = this.position;
    this.position += length;
    return this.buffer.subarray(start, this.position);
  }
}

/** All that comes before the first thing that cannot be parsed. */
export function* untilUnreadable<Item>(items: Iterable<Item>): Generator<Item> {
  try {
    yield* items;
  } catch {
    // The callers know by the checksums that something is wrong.
  }
}
