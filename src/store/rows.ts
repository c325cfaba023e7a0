// The stored format. A change here needs a new FORMAT_VERSION and a migration: see docs/storage.md.
import { crc32 } from "node:zlib";
import type { Body, Message, MessageState } from "../engine/message";
import type { Checkpoint, QueueRecord } from "../engine/store";

export const FORMAT_VERSION = 2;

export interface KeyRange {
  gt: string;
  lt: string;
}

export interface CheckpointRow extends Checkpoint {
  format: number;
  /** How many batches have ever been written. */
  batch: number;
  /** See `RowDigest`. Format 1 has none. */
  digest?: number;
}

/** How to read the rows of one format. Both give undefined for a damaged row. */
export interface RowFormat {
  /** What the row would hold in the present format. It is not for bodies. */
  contentOf(key: string, row: string): string | undefined;
  /** With a message, it must also be the body that was last written for it. */
  bodyOf(key: string, row: string, message?: Message): Body | undefined;
}

const DIGITS = 15;
const CHECKSUM_DIGITS = 10;

/** Fixed width makes keys sort as their numbers do. Fifteen digits of milliseconds pass the year 9999. */
const digits = (value: number): string => String(value).padStart(DIGITS, "0");
/** "0" is the character after "/". */
const under = (prefix: string): KeyRange => ({ gt: `${prefix}/`, lt: `${prefix}0` });

export const keys = {
  checkpoint: "c",
  namespace: (id: string): string => `n/${id}`,
  queue: ({ namespace, name, region }: Pick<QueueRecord, "namespace" | "name" | "region">): string =>
    `q/${namespace}/${name}${region === undefined ? "" : ` ${region}`}`,
  pendingItem: (serial: number): string => `p/${digits(serial)}`,
  retired: (generation: number): string => `r/${digits(generation)}`,
  state: (generation: number, visibleAt: number, sequence: number): string =>
    `s/${digits(generation)}/${digits(visibleAt)}/${digits(sequence)}`,
  memo: (generation: number, key: string): string => `m/${digits(generation)}/${key}`,
  servedGroup: (generation: number, group: string): string => `t/${digits(generation)}/${group}`,
  body: (generation: number, sequence: number): string => `b/${digits(generation)}/${digits(sequence)}`,
};

export const ranges = {
  everything: { gt: "a", lt: "z" },
  namespaces: under("n"),
  queues: under("q"),
  pendingWork: under("p"),
  retired: under("r"),
  states: under("s"),
  memos: under("m"),
  servedGroups: under("t"),
  bodies: under("b"),
  ofGeneration: (generation: number): KeyRange[] =>
    ["s", "b", "m", "t"].map((kind) => under(`${kind}/${digits(generation)}`)),
};

/** The first is always the generation. */
export function numberInKey(key: string, position = 0): number {
  const start = 2 + position * (DIGITS + 1);
  return Number(key.slice(start, start + DIGITS));
}

/** Signed, because V8 then keeps it without an allocation. */
export function checksumOf(key: string, content: string): number {
  return crc32(key + content) | 0;
}

/** A row is a checksum of its key and content, and then the content. */
export function withChecksum(key: string, content: string, checksum = checksumOf(key, content)): string {
  return String(checksum >>> 0).padStart(CHECKSUM_DIGITS, "0") + content;
}

export function statedChecksum(row: string): number {
  return Number(row.slice(0, CHECKSUM_DIGITS)) | 0;
}

export function withoutChecksum(row: string): string {
  return row.slice(CHECKSUM_DIGITS);
}

export const currentFormat: RowFormat = {
  contentOf(key, row) {
    const content = withoutChecksum(row);
    return content !== "" && checksumOf(key, content) === statedChecksum(row) ? content : undefined;
  },
  bodyOf(key, row, message) {
    const content = this.contentOf(key, row);
    const isStale = message !== undefined && message.bodyChecksum !== statedChecksum(row);
    return content === undefined || isStale ? undefined : decodeBody(content);
  },
};

export type StateRow = [
  id: string,
  insertedAt: number,
  expiresAt: number | null,
  state: MessageState,
  dequeueCount: number,
  token: number,
  bodyBytes: number,
  bodyChecksum: number | null,
  firstReceivedAt: number | null,
  group: string | null,
  priority: number,
  protocolState: unknown,
];

export function encodeState(message: Message): string {
  const row: StateRow = [
    message.id,
    message.insertedAt,
    message.expiresAt === Infinity ? null : message.expiresAt,
    message.state,
    message.dequeueCount,
    message.token,
    message.bodyBytes,
    message.bodyChecksum ?? null,
    message.firstReceivedAt ?? null,
    message.group ?? null,
    message.priority,
    message.protocolState ?? null,
  ];
  return JSON.stringify(row);
}

export function decodeState(key: string, content: string, rowChecksum: number): Message {
  const row = JSON.parse(content) as StateRow;
  return {
    id: row[0],
    sequence: numberInKey(key, 2),
    insertedAt: row[1],
    expiresAt: row[2] ?? Infinity,
    visibleAt: numberInKey(key, 1),
    state: row[3],
    dequeueCount: row[4],
    token: row[5],
    bodyBytes: row[6],
    firstReceivedAt: row[8] ?? undefined,
    group: row[9] ?? undefined,
    priority: row[10],
    protocolState: row[11] ?? undefined,
    rowChecksum,
    bodyChecksum: row[7] ?? undefined,
  };
}

/** Its other fields as JSON if it has any, a line feed, and the text as it is. */
export function encodeBody({ text, properties, origin, originRegion }: Body): string {
  const isPlain = (properties ?? origin ?? originRegion) === undefined;
  return `${isPlain ? "" : JSON.stringify({ properties, origin, originRegion })}\n${text}`;
}

export function decodeBody(content: string): Body {
  const end = content.indexOf("\n");
  const text = content.slice(end + 1);
  return end === 0 ? { text } : { text, ...(JSON.parse(content.slice(0, end)) as object) };
}
