import type { Draft } from "../../engine/message";
import type { Queue } from "../../engine/queue";
import type { QueuePlan } from "../../protocols/dialect";
import { ControlError, invalid } from "../../shapes/errors";
import { type Account, accountFor, refuseOthersFields, type Scope } from "../operations/scope";
import type { Seed, SeedResult } from "../shapes";
import { draftMessages } from "./drafts";
import { type Section, sectionsOf } from "./sections";

/** An upper estimate of a queue's plan and events. */
const PLANNED_QUEUE_BYTES = 1500;

export interface PlannedQueue extends QueuePlan {
  place: string;
  existing: Queue | undefined;
  /** It names no region, and several have such a queue. */
  isAmbiguous: boolean;
  drafts: Draft[];
}

/** Checks all of it, and changes nothing. */
export function planSeed(scope: Scope, seed: Seed): PlannedQueue[] {
  const seen = new Set<string>();
  return sectionsOf(seed).flatMap((section) => {
    scope.passage.hold.take(section.entries.length * PLANNED_QUEUE_BYTES);
    const account = accountOf(scope, section);
    const { dialect, queues } = account;
    const alongside = section.entries.map(({ name, description }) => ({ name, region: description.region }));
    return section.entries.map(({ name, place, description }) => {
      const { region, messages = [] } = description;
      const key = `${queues.id}/${name}/${region ?? ""}`;
      if (seen.has(key)) throw invalid(place, "the seed has this queue twice.");
      seen.add(key);
      refuseOthersFields(account, "queue", description, place);
      const plan = dialect.planQueue(queues, name, description, place, alongside);
      const drafts = draftMessages(account, messages, plan.attributes, `${place}.messages`);
      const existing =
        queues.find(name, region) ?? (region === undefined ? queues.named(name)[0] : undefined);
      const isAmbiguous = existing !== undefined && queues.find(name, region) === undefined;
      return { ...plan, place, existing, drafts, isAmbiguous };
    });
  });
}

/** Stores all of `wanted` in one step, or none of it. The rest of `planned` counts as skipped. */
export function storePlanned(
  scope: Scope,
  planned: PlannedQueue[],
  wanted: PlannedQueue[],
  { dryRun, afterEach }: { dryRun?: boolean; afterEach?: (queue: Queue) => void },
): SeedResult {
  checkTargets(wanted);
  const messages = wanted.flatMap(({ drafts }) => drafts);
  const store = (): void => {
    for (const plan of wanted) {
      const queue = plan.apply();
      for (const { body, options } of plan.drafts) queue.send(body, options);
      afterEach?.(queue);
    }
  };
  if (!dryRun)
    scope.realm.engine.ledger.allOrNothing(
      { messages, queues: wanted.map(({ attributes }) => attributes) },
      store,
    );
  return {
    createdQueues: wanted.filter(({ existing }) => !existing).length,
    skippedQueues: planned.length - wanted.length,
    messages: messages.length,
  };
}

function checkTargets(wanted: PlannedQueue[]): void {
  const targets = new Set<Queue>();
  for (const { existing, isAmbiguous, place } of wanted) {
    if (!existing) continue;
    if (isAmbiguous) throw invalid(place, 'several regions have a queue of this name. Give its "region".');
    if (targets.has(existing))
      throw invalid(place, "this and another description both fit one queue that exists. Delete that first.");
    targets.add(existing);
  }
}

function accountOf(scope: Scope, { location, place }: Section): Account {
  try {
    return accountFor(scope, location);
  } catch (error) {
    throw error instanceof ControlError ? invalid(place, error.message) : error;
  }
}
