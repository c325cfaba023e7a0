import { KIB } from "../../../util/units";
import { type RowChange, crc32c, ByteReader, masked, untilUnreadable } from "./bytes";

const BLOCK_BYTES = 32 * KIB;
const SECTOR_BYTES = 512;
/** A checksum, a length and a kind. */
const HEADER_BYTES = 7;
const FragmentKind = { Whole: 1, First: 2, Middle: 3, Last: 4 };
/** A batch begins with its first sequence and its count. */
const BATCH_HEADER_BYTES = 12;

interface LogRecord {
  bytes: Buffer;
  isSound: boolean;
}

/** Whether something sound follows something damaged. A bad end alone is what a kill or a power cut leaves. */
export function hasHole(log: Buffer): boolean {
  let hasSeenDamage = false;
  for (const { isSound } of fragmentsOf(log)) {
    if (isSound && hasSeenDamage) return true;
    hasSeenDamage ||= !isSound;
  }
  return false;
}

/**
 * Where its first damaged fragment begins, if the damage is a sector of zeros. A power cut leaves that when the disk
 * has written a later sector first.
 */
export function startOfGap(log: Buffer): number | undefined {
  for (const { isSound, start, end } of fragmentsOf(log)) {
    if (isSound) continue;
    for (let sector = start - (start % SECTOR_BYTES); sector + SECTOR_BYTES <= end; sector += SECTOR_BYTES) {
      if (log.subarray(Math.max(start, sector), sector + SECTOR_BYTES).every((byte) => byte === 0))
        return start;
    }
    break;
  }
  return undefined;
}

/** Damaged ones too, which LevelDB would drop along with the rest of their block. */
export function* recordsOf(log: Buffer): Generator<LogRecord> {
  let parts: LogRecord[] = [];
  for (const fragment of fragmentsOf(log)) {
    const { kind } = fragment;
    if (kind === FragmentKind.Whole || kind === FragmentKind.First) parts = [];
    else if (parts.length === 0 && fragment.isSound) continue;
    parts.push(fragment);
    if (kind === FragmentKind.First || kind === FragmentKind.Middle) continue;
    yield {
      bytes: Buffer.concat(parts.map(({ bytes }) => bytes)),
      isSound: parts.every((part) => part.isSound),
    };
    parts = [];
  }
}

export function* changesInLog(log: Buffer): Generator<RowChange> {
  for (const record of recordsOf(log)) yield* untilUnreadable(changesInBatch(record));
}

function* changesInBatch({ bytes, isSound }: LogRecord): Generator<RowChange> {
  const reader = new ByteReader(bytes);
  for (let sequence = reader.bytes(BATCH_HEADER_BYTES).readUIntLE(0, 6); !reader.isAtEnd; sequence++) {
    const isPut = reader.varint() !== 0;
    const key = reader.bytes().toString();
    yield { key, sequence, value: isPut ? reader.bytes().toString() : undefined, isSound };
  }
}

function* fragmentsOf(log: Buffer): Generator<LogRecord & { kind: number; start: number; end: number }> {
  for (let blockStart = 0; blockStart < log.length; blockStart += BLOCK_BYTES) {
    const block = log.subarray(blockStart, blockStart + BLOCK_BYTES);
    for (let start = 0; start + HEADER_BYTES <= block.length;) {
      const soundEnd = endOfSoundFragment(block, start);
      let end = soundEnd ?? start + HEADER_BYTES;
      // Its length may be what is damaged, so it reaches to the next fragment that is sound.
      while (!soundEnd && end < block.length && !endOfSoundFragment(block, end)) end++;
      const isCutShort =
        start + HEADER_BYTES + block.readUInt16LE(start + 4) > end && blockStart + end === log.length;
      if (isCutShort) return;
      yield {
        kind: block[start + 6]!,
        bytes: block.subarray(start + HEADER_BYTES, end),
        isSound: !!soundEnd,
        start: blockStart + start,
        end: blockStart + end,
      };
      start = end;
    }
  }
}

function endOfSoundFragment(block: Buffer, start: number): number | undefined {
  const kind = block[start + 6] ?? 0;
  if (kind < FragmentKind.Whole || kind > FragmentKind.Last) return undefined;
  const end = start + HEADER_BYTES + block.readUInt16LE(start + 4);
  const isSound =
    end <= block.length && block.readUInt32LE(start) === masked(crc32c(block.subarray(start + 6, end)));
  return isSound ? end : undefined;
}
