// An import goes to the server in parts, each with messages of as many queues as fit.
import type { SeedFile } from "../../kit/seeds/file";
import { entriesOf, type SeedEntry, withSection } from "../../kit/seeds/sections";
import type { NewMessage, Seed, SeedQueue } from "../../kit/seeds/schemas";
import type { QueueLocation } from "../../kit/queues/schemas";
import { UsageError } from "../../util/errors";
import { QUEUE_UNITS } from "../../util/slices";
import { partsOf, unitsOfMessage } from "./parts";

export interface ImportedQueue extends SeedEntry {
  total: number;
  /** How many of its messages the server has confirmed, or null if it is left as found. */
  stored: number | null;
}

/** Some of one queue's messages. */
export interface Piece {
  queue: ImportedQueue;
  messages: NewMessage[];
  /** The position of the first in the queue's whole list. */
  offset: number;
}

interface Line {
  queue: ImportedQueue;
  message: NewMessage;
  index: number;
}

/** `queues` are by the place of their messages, in the order of the file. */
export function* unstoredParts(file: SeedFile, queues: Map<string, ImportedQueue>): Generator<Piece[]> {
  const unitsOf = ({ message, index }: Line): number =>
    unitsOfMessage(message) + (index === 0 ? QUEUE_UNITS : 0);
  for (const lines of partsOf(unstoredLines(file, queues), unitsOf)) {
    const pieces: Piece[] = [];
    for (const { queue, message, index } of lines) {
      if (pieces.at(-1)?.queue !== queue) pieces.push({ queue, messages: [], offset: index });
      pieces.at(-1)!.messages.push(message);
    }
    yield pieces;
  }
}

/** A part as a seed, with its pieces in the order in which the server will meet them. */
export function seedOf(
  part: Piece[],
  describe: (description: SeedQueue) => SeedQueue,
): { seed: Seed; placed: { place: string; piece: Piece }[] } {
  const pieces = new Map<SeedQueue, Piece>();
  const sections = new Map<QueueLocation, Map<string, SeedQueue[]>>();
  for (const piece of part) {
    const { location, name, description: whole } = piece.queue;
    const description = { ...describe(whole), region: whole.region, messages: piece.messages };
    const byName = sections.get(location) ?? new Map<string, SeedQueue[]>();
    sections.set(location, byName.set(name, [...(byName.get(name) ?? []), description]));
    pieces.set(description, piece);
  }
  const seed: Seed = {};
  for (const [location, byName] of sections) withSection(seed, location, Object.fromEntries(byName));
  return {
    seed,
    placed: entriesOf(seed).map(({ place, description }) => ({ place, piece: pieces.get(description)! })),
  };
}

export function rethrowAtPlaceInFile(error: Error, placed: { place: string; piece: Piece }[]): never {
  const [, named, index, rest] = /^(.*?)\.messages\[(\d+)\](.*)$/s.exec(error.message) ?? [];
  const piece = placed.find(({ place }) => place === named)?.piece;
  if (piece) error.message = `${piece.queue.place}.messages[${Number(index) + piece.offset}]${rest}`;
  throw error;
}

function* unstoredLines(file: SeedFile, queues: Map<string, ImportedQueue>): Generator<Line> {
  const stream = file.stream();
  for (const [listPlace, queue] of queues) {
    const skipped = queue.stored ?? queue.total;
    for (let index = 0; index < queue.total; index++) {
      const next = stream.next();
      if (next.done || next.value.listPlace !== listPlace)
        throw new UsageError("The file has changed meanwhile.");
      if (index >= skipped) yield { queue, message: next.value.message, index };
    }
  }
  stream.return({});
}
