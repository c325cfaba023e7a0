import { ControlError, invalid } from "../errors";
import { type Scope, type Shelf, shelfFor } from "../operations/scope";
import type { QueueLocation, Seed, SeedQueue, SeedResult } from "../types";
import { draftMessages, sendDrafts, type Shipment } from "./drafts";
import { sectionsOf } from "./sections";

export interface SeedOptions {
  /** Leaves a queue that exists as it is. Otherwise it gets the seed's settings and messages too. */
  skipExisting?: boolean;
  /** Only checks it. */
  dryRun?: boolean;
}

export function applySeed(scope: Scope, input: Seed & SeedOptions): SeedResult {
  const { shipments, result } = planSeed(scope, input);
  if (!input.dryRun) sendDrafts(scope.realm.engine, shipments);
  return result;
}

/** Checks all of it, and changes nothing. */
function planSeed(scope: Scope, input: Seed & SeedOptions): { shipments: Shipment[]; result: SeedResult } {
  const shipments: Shipment[] = [];
  const result = { createdQueues: 0, skippedQueues: 0, messages: 0 };
  const seen = new Set<string>();
  for (const section of sectionsOf(input)) {
    const { dialect, queues } = shelfAt(scope, section.location, section.place);
    const alongside = Object.entries(section.queues).map(([name, queue]) => ({
      name,
      region: queue?.region,
    }));
    for (const { name, region } of alongside) {
      const place = `${section.place}.${name}`;
      if (seen.has(`${queues.id}/${name}`)) throw invalid(place, "the seed has this queue twice.");
      seen.add(`${queues.id}/${name}`);
      const description: SeedQueue = section.queues[name] ?? {};
      const plan = dialect.planQueue(queues, name, description, place, alongside);
      const drafts = draftMessages(dialect, description.messages ?? [], plan.attributes, `${place}.messages`);
      const exists = queues.find(name, region) !== undefined;
      if (exists && input.skipExisting) {
        result.skippedQueues++;
        continue;
      }
      shipments.push({ drafts, attributes: plan.attributes, openQueue: () => plan.apply() });
      result.createdQueues += exists ? 0 : 1;
      result.messages += drafts.length;
    }
  }
  return { shipments, result };
}

function shelfAt(scope: Scope, location: QueueLocation, place: string): Shelf {
  try {
    return shelfFor(scope, location);
  } catch (error) {
    throw error instanceof ControlError ? invalid(place, error.message) : error;
  }
}
