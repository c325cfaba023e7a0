// An import goes to the server in parts, each with messages of as many queues as fit.
import { detailsOf, inWholeList } from "../util/control-error";
import type { SeedFile } from "../kit/seeds/file";
import { entriesOf, type SeedEntry, withSection } from "../kit/seeds/sections";
import type { NewMessage, Seed, SeedQueue } from "../kit/seeds/schemas";
import type { QueueLocation } from "../kit/queues/schemas";
import { UsageError } from "../util/errors";
import { QUEUE_UNITS } from "../util/slices";
import { partsOf, unitsOfMessage } from "./parts";

export interface ImportedQueue extends SeedEntry {
  total: number;
  /** How many of its messages the server has confirmed, or null if it is left as found. */
  stored: number | null;
}

/** Some of one queue's messages. */
export interface MessageRange {
  queue: ImportedQueue;
  messages: NewMessage[];
  /** The position of the first in the queue's whole list. */
  offset: number;
}

interface QueuedMessage {
  queue: ImportedQueue;
  message: NewMessage;
  index: number;
}

/** `queues` are by the path of their messages, in the order of the file. */
export function* unstoredParts(
  file: SeedFile,
  queues: Map<string, ImportedQueue>,
): Generator<MessageRange[]> {
  const unitsOf = ({ message, index }: QueuedMessage): number =>
    unitsOfMessage(message) + (index === 0 ? QUEUE_UNITS : 0);
  for (const lines of partsOf(unstoredLines(file, queues), unitsOf)) {
    const ranges: MessageRange[] = [];
    for (const { queue, message, index } of lines) {
      if (ranges.at(-1)?.queue !== queue) ranges.push({ queue, messages: [], offset: index });
      ranges.at(-1)!.messages.push(message);
    }
    yield ranges;
  }
}

/** A part as a seed, with its ranges in the order in which the server will meet them. */
export function seedOf(
  part: MessageRange[],
  describe: (description: SeedQueue) => SeedQueue,
): { seed: Seed; located: { path: string; range: MessageRange }[] } {
  const ranges = new Map<SeedQueue, MessageRange>();
  const sections = new Map<QueueLocation, Map<string, SeedQueue[]>>();
  for (const range of part) {
    const { location, name, description: whole } = range.queue;
    const description = { ...describe(whole), region: whole.region, messages: range.messages };
    const byName = sections.get(location) ?? new Map<string, SeedQueue[]>();
    sections.set(location, byName.set(name, [...(byName.get(name) ?? []), description]));
    ranges.set(description, range);
  }
  const seed: Seed = {};
  for (const [location, byName] of sections) withSection(seed, location, Object.fromEntries(byName));
  return {
    seed,
    located: entriesOf(seed).map(({ path, description }) => ({ path, range: ranges.get(description)! })),
  };
}

export function rethrowWithPathInFile(error: Error, located: { path: string; range: MessageRange }[]): never {
  const found = located.find(({ path }) => detailsOf(error).path?.startsWith(`${path}.messages[`));
  if (!found) throw error;
  const { path, range } = found;
  throw inWholeList(error, `${path}.messages`, `${range.queue.path}.messages`, range.offset);
}

function* unstoredLines(file: SeedFile, queues: Map<string, ImportedQueue>): Generator<QueuedMessage> {
  const stream = file.stream();
  for (const [listPath, queue] of queues) {
    const skipped = queue.stored ?? queue.total;
    for (let index = 0; index < queue.total; index++) {
      const next = stream.next();
      if (next.done || next.value.listPath !== listPath)
        throw new UsageError("The file has changed meanwhile.");
      if (index >= skipped) yield { queue, message: next.value.message, index };
    }
  }
  stream.return({});
}
