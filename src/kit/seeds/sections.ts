import { MAIN, partOf, PROTOCOLS, type ProtocolName } from "../../protocols/parts";
import type { Seed, SeedQueue, SeedQueues } from "./schemas";
import type { QueueLocation } from "../queues/schemas";

/** The start of a pattern for the place of a queue. A name may end in a suffix of its protocol's, after a dot. */
export const QUEUE_PLACE = String.raw`(\w+\.)?(accounts\.[^.]+\.)?queues\.[^.[]+(\.(?!messages|attributes|metadata|tags)[^.[]+)*`;

export interface SeedEntry {
  location: QueueLocation;
  name: string;
  /** Where it is in the seed, for errors. */
  place: string;
  description: SeedQueue;
}

export interface Section {
  location: QueueLocation;
  place: string;
  entries: SeedEntry[];
}

/** The parts of a seed, one for each account, whichever way their queues are written. */
export function sectionsOf(seed: Seed): Section[] {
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

function sectionOf(location: QueueLocation, place: string, queues: SeedQueues | undefined): Section[] {
  if (queues === undefined) return [];
  const named = Array.isArray(queues)
    ? queues.map((name) => [String(name), null] as const)
    : Object.entries(queues);
  const entries = named.flatMap(([name, value]) =>
    [value ?? {}].flat().map((description, index): SeedEntry => {
      const suffix = Array.isArray(value) ? `[${index}]` : "";
      return { location, name, place: `${place}.${name}${suffix}`, description };
    }),
  );
  return [{ location, place, entries }];
}
