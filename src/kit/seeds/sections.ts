import { MAIN, partOf, PROTOCOLS, type ProtocolName } from "../../protocols/parts";
import type { Seed, SeedQueue, SeedQueues } from "./schemas";
import type { QueueLocation } from "../queues/schemas";

/** The start of a pattern for the path of a queue. A name may end in a suffix of its protocol's, after a dot. */
export const QUEUE_PATH = String.raw`(\w+\.)?(accounts\.[^.]+\.)?queues\.[^.[]+(\.(?!messages|attributes|metadata|tags)[^.[]+)*`;

export interface SeedEntry {
  location: QueueLocation;
  name: string;
  /** Where it is in the seed, for errors. */
  path: string;
  description: SeedQueue;
}

export interface SeedSection {
  location: QueueLocation;
  path: string;
  entries: SeedEntry[];
}

/** The parts of a seed, one for each account, whichever way their queues are written. */
export function sectionsOf(seed: Seed): SeedSection[] {
  return PROTOCOLS.flatMap((one) => {
    const { queues, accounts = {} } = (partOf(one, seed) ?? {}) as Seed;
    const protocol = one.name as ProtocolName;
    const prefix = one === MAIN ? "" : `${protocol}.`;
    return [
      ...sectionOf({ protocol }, `${prefix}queues`, queues),
      ...Object.entries(accounts).flatMap(([account, content]) =>
        sectionOf({ protocol, account }, `${prefix}accounts.${account}.queues`, content.queues),
      ),
    ];
  });
}

export function entriesOf(seed: Seed): SeedEntry[] {
  return sectionsOf(seed).flatMap(({ entries }) => entries);
}

/** Puts a section into `seed`, and returns that. */
export function withSection<Whole extends Seed>(
  seed: Whole,
  { protocol, account }: QueueLocation,
  queues: SeedQueues,
): Whole {
  const part: Seed = protocol === MAIN.name ? seed : ((seed as Record<string, Seed>)[protocol!] ??= {});
  if (account === undefined) part.queues = queues;
  else part.accounts = { ...part.accounts, [account]: { queues } };
  return seed;
}

function sectionOf(location: QueueLocation, path: string, queues: SeedQueues | undefined): SeedSection[] {
  if (queues === undefined) return [];
  const named = Array.isArray(queues)
    ? queues.map((name) => [String(name), null] as const)
    : Object.entries(queues);
  const entries = named.flatMap(([name, value]) =>
    [value ?? {}].flat().map((description, index): SeedEntry => {
      const suffix = Array.isArray(value) ? `[${index}]` : "";
      return { location, name, path: `${path}.${name}${suffix}`, description };
    }),
  );
  return [{ location, path, entries }];
}
