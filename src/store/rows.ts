// The stored format. A change here needs a new FORMAT_VERSION and a migration: see docs/storage.md.
import { crc32 } from "node:zlib";
import type { Body, Message, MessageState } from "../engine/message";
import type { Checkpoint, QueueRecord } from "../engine/store";

export const FORMAT_VERSION = 1;

export interface KeyRange {
  gt: string;
  lt: string;
}

export interface CheckpointRow extends Checkpoint {
  /** How many batches have ever been written. */
  batch: number;
}

/** Fixed width makes keys sort as their numbers do. Fifteen digits of milliseconds pass the year 9999. */
const digits = (value: number): string => String(value).padStart(15, "0");
/** "0" is the character after "/". */
const under = (prefix: string): KeyRange => ({ gt: `${prefix}/`, lt: `${prefix}0` });

export const keys = {
  checkpoint: "c",
  settings: (namespace: string): string => `n/${namespace}`,
  queue: ({ namespace, name }: QueueRecord): string => `q/${namespace}/${name}`,
  retired: (generation: number): string => `r/${digits(generation)}`,
  state: (generation: number, visibleAt: number, sequence: number): string =>
    `s/${digits(generation)}/${digits(visibleAt)}/${digits(sequence)}`,
  memo: (generation: number, key: string): string => `m/${digits(generation)}/${key}`,
  body: (generation: number, sequence: number): string => `b/${digits(generation)}/${digits(sequence)}`,
};

export const ranges = {
  everything: { gt: "a", lt: "z" },
  settings: under("n"),
  queues: under("q"),
  retired: under("r"),
  states: under("s"),
  memos: under("m"),
  ofGeneration: (generation: number): KeyRange[] => [
    under(`s/${digits(generation)}`),
    under(`b/${digits(generation)}`),
    under(`m/${digits(generation)}`),
  ],
};

const STATES: MessageState[] = ["ready", "delayed", "leased"];

type StateRow = [
  generation: number,
  sequence: number,
  id: string,
  insertedAt: number,
  expiresAt: number | null,
  visibleAt: number,
  state: number,
  dequeueCount: number,
  token: number,
  bodyBytes: number,
  firstReceivedAt: number | null,
  group: string | null,
];

/** The row repeats what its key says, so that loading need not read keys. */
export function encodeState(generation: number, message: Message): string {
  const row: StateRow = [
    generation,
    message.sequence,
    message.id,
    message.insertedAt,
    message.expiresAt === Infinity ? null : message.expiresAt,
    message.visibleAt,
    STATES.indexOf(message.state),
    message.dequeueCount,
    message.token,
    message.bodyBytes,
    message.firstReceivedAt ?? null,
    message.group ?? null,
  ];
  return JSON.stringify(row);
}

export function decodeState(text: string): { generation: number; message: Message } {
  const row = JSON.parse(text) as StateRow;
  const message: Message = {
    id: row[2],
    sequence: row[1],
    insertedAt: row[3],
    expiresAt: row[4] ?? Infinity,
    visibleAt: row[5],
    state: STATES[row[6]]!,
    dequeueCount: row[7],
    token: row[8],
    bodyBytes: row[9],
    firstReceivedAt: row[10] ?? undefined,
    group: row[11] ?? undefined,
  };
  return { generation: row[0], message };
}

const CHECKSUM_DIGITS = 10;

/**
 * A checksum, its other fields as JSON if it has any, a line feed, and the text as it is.
 * LevelDB has checksums of its own, but does not look at them when it reads.
 */
export function encodeBody({ text, properties, origin }: Body): string {
  const content = `${(properties ?? origin) === undefined ? "" : JSON.stringify({ properties, origin })}\n${text}`;
  return String(crc32(content)).padStart(CHECKSUM_DIGITS, "0") + content;
}

/** Undefined if the row is damaged. */
export function decodeBody(row: string): Body | undefined {
  const content = row.slice(CHECKSUM_DIGITS);
  const end = content.indexOf("\n");
  if (end < 0 || crc32(content) !== Number(row.slice(0, CHECKSUM_DIGITS))) return undefined;
  const text = content.slice(end + 1);
  return end === 0 ? { text } : { text, ...(JSON.parse(content.slice(0, end)) as object) };
}
