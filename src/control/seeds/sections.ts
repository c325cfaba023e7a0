import type { QueueLocation, Seed, SeedQueue, SeedQueues } from "../types";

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
export function sectionsOf({ queues, accounts = {}, sqs }: Seed): Section[] {
  return [
    ...sectionOf({ protocol: "azure" }, "queues", queues),
    ...Object.entries(accounts).flatMap(([account, content]) =>
      sectionOf({ protocol: "azure", account }, `accounts.${account}.queues`, content.queues),
    ),
    ...sectionOf({ protocol: "sqs" }, "sqs.queues", sqs?.queues),
  ];
}

export function entriesOf(seed: Seed): SeedEntry[] {
  return sectionsOf(seed).flatMap(({ entries }) => entries);
}

/** A seed of one queue. */
export function seedWith({ location: { protocol, account }, name }: SeedEntry, description: SeedQueue): Seed {
  const queues = { [name]: description };
  if (protocol === "sqs") return { sqs: { queues } };
  return account === undefined ? { queues } : { accounts: { [account]: { queues } } };
}

function sectionOf(location: QueueLocation, place: string, queues: SeedQueues | undefined): Section[] {
  if (queues === undefined) return [];
  const named = Array.isArray(queues)
    ? queues.map((name) => [String(name), null] as const)
    : Object.entries(queues);
  const entries = named.flatMap(([name, value]): SeedEntry[] =>
    Array.isArray(value)
      ? value.map((description, index) => ({
          location,
          name,
          place: `${place}.${name}[${index}]`,
          description,
        }))
      : [{ location, name, place: `${place}.${name}`, description: value ?? {} }],
  );
  return [{ location, place, entries }];
}
