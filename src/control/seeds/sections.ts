import type { QueueLocation, Seed } from "../types";

export interface Section {
  location: QueueLocation;
  /** Where it is in the seed, for errors. */
  place: string;
  queues: NonNullable<Seed["queues"]>;
}

/** The parts of a seed, one for each account. */
export function sectionsOf({ queues, accounts = {}, sqs }: Seed): Section[] {
  const sections: (Omit<Section, "queues"> & Partial<Section>)[] = [
    { location: { protocol: "azure" }, place: "queues", queues },
    ...Object.entries(accounts).map(([account, content]) => ({
      location: { protocol: "azure" as const, account },
      place: `accounts.${account}.queues`,
      queues: content.queues,
    })),
    { location: { protocol: "sqs" }, place: "sqs.queues", queues: sqs?.queues },
  ];
  return sections.filter((section): section is Section => section.queues !== undefined);
}

/** A seed of one section. */
export function seedWith({ protocol, account }: QueueLocation, queues: Section["queues"]): Seed {
  if (protocol === "sqs") return { sqs: { queues } };
  return account === undefined ? { queues } : { accounts: { [account]: { queues } } };
}
