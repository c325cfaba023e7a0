import type { Queue } from "../../engine/queue";
import { ControlError, invalid } from "../../util/control-error";
import { WorkSlicer, QUEUE_UNITS, type Slices } from "../../util/slices";
import { type Account, accountFor, refuseOthersFields, type Scope } from "../scope";
import type { Seed, SeedQueue, SeedResult } from "./schemas";
import type { QueueChange } from "./changes";
import { draftMessages } from "./drafts";
import { type SeedSection, sectionsOf } from "./sections";

/** An upper estimate of a queue's plan and events. */
const PLANNED_QUEUE_BYTES = 1500;

export interface PlannedQueue {
  /** The same however the seed is written. */
  key: string;
  path: string;
  existing: Queue | undefined;
  /** It names no region, and several have such a queue. */
  isAmbiguous: boolean;
  change: QueueChange;
}

/** Checks all of it, and changes nothing. */
export function* planSeed(
  scope: Scope,
  seed: Seed,
  amend = (_key: string, description: SeedQueue): SeedQueue => description,
): Slices<PlannedQueue[]> {
  const planned: PlannedQueue[] = [];
  const seen = new Set<string>();
  const slicer = new WorkSlicer();
  for (const section of sectionsOf(seed)) {
    scope.context.memory.take(section.entries.length * PLANNED_QUEUE_BYTES);
    const account = accountOf(scope, section);
    const { protocol, adapter, queues } = account;
    const alongside = namesakesIn(section);
    for (const { name, path, description: written } of section.entries) {
      const { region, messages = [] } = written;
      const key = `${queues.id}/${name}/${region ?? ""}`;
      if (seen.has(key)) throw invalid(path, "the seed has this queue twice.");
      seen.add(key);
      const description = amend(key, written);
      refuseOthersFields(account, "queue", description, path);
      const attributes = adapter.planQueue(queues, name, description, path, alongside);
      const found = queues.find(name, region);
      const existing = found ?? (region === undefined ? queues.named(name)[0] : undefined);
      const shape = {
        attributes,
        description: { ...description, messages: undefined },
        earlierAttributes: existing?.attributes,
        fitsAnyRegion: !existing && alongside(name).length === 1,
      };
      const drafts = yield* draftMessages(account, messages, {
        attributes,
        listPath: `${path}.messages`,
        slicer,
      });
      const change = {
        protocol: protocol.name,
        account: account.name,
        name,
        region: (existing ?? description).region,
        shape,
        drafts,
      };
      planned.push({ key, path, existing, isAmbiguous: existing !== found, change });
      if (slicer.spend(QUEUE_UNITS)) yield;
    }
  }
  return planned;
}

/** What storing `wanted` would do. The rest of `planned` counts as skipped. It throws if a target is unclear. */
export function resultOf(planned: PlannedQueue[], wanted: PlannedQueue[]): SeedResult {
  const targets = new Set<Queue>();
  for (const { existing, isAmbiguous, path } of wanted) {
    if (!existing) continue;
    if (isAmbiguous) throw invalid(path, 'several regions have a queue of this name. Give its "region".');
    if (targets.has(existing))
      throw invalid(path, "this and another description both fit one queue that exists. Delete that first.");
    targets.add(existing);
  }
  return {
    createdQueues: wanted.length - targets.size,
    skippedQueues: planned.length - wanted.length,
    messages: wanted.reduce((total, { change }) => total + change.drafts.length, 0),
  };
}

function namesakesIn({ entries }: SeedSection): (name: string) => { name: string; region?: string }[] {
  const byName = new Map<string, { name: string; region?: string }[]>();
  for (const { name, description } of entries) {
    if (!byName.has(name)) byName.set(name, []);
    byName.get(name)!.push({ name, region: description.region });
  }
  return (name) => byName.get(name) ?? [];
}

function accountOf(scope: Scope, { location, path }: SeedSection): Account {
  try {
    return accountFor(scope, location);
  } catch (error) {
    throw error instanceof ControlError ? invalid(path, error.message) : error;
  }
}
