// The seed of a start. What it says of each queue is kept with the data, so that the next start can tell an edit of
// the seed, which it applies, from a client's change of the queue, which it leaves.
import { isDeepStrictEqual } from "node:util";
import { inSlices } from "../../util/slices";
import type { Scope } from "../scope";
import { planSeed, resultOf } from "./plan";
import type { Seed, SeedQueue, SeedResult } from "./schemas";
import { storeChanges } from "./storing";

type Settings = Record<string, unknown>;
/** By the key of a planned queue. Those with no settings are left out. */
type SeededSettings = Record<string, Settings>;

/** A namespace with no queues, whose settings are what the last seed said. */
const NAMESPACE = "seed";

export async function applyEdits(scope: Scope, seed: Seed, dryRun = false): Promise<SeedResult> {
  const record = scope.sandbox.engine.namespace<never, never, SeededSettings>(NAMESPACE);
  const earlier = record.settings ?? {};
  const stated: SeededSettings = {};
  const planned = await inSlices(
    planSeed(scope, seed, (key, description) => {
      const settings = settingsOf(description);
      if (Object.keys(settings).length > 0) stated[key] = settings;
      return { ...description, previous: earlier[key] };
    }),
  );
  const missing = planned.filter(({ existing }) => !existing);
  const edited = planned.filter(({ existing, key }) => existing && !isSame(earlier[key], stated[key]));
  const changed = edited
    .filter(({ existing, change }) => !isSame(existing!.attributes, change.shape!.attributes))
    .map((one) => ({ ...one, change: { ...one.change, drafts: [] } }));
  const wanted = [...missing, ...changed];
  const result = { ...resultOf(planned, wanted), changedQueues: changed.length };
  if (dryRun) return result;

  await storeChanges(
    scope,
    wanted.map(({ change }) => change),
  );
  // Last, so that after a kill the next start applies the edits again.
  if (!isSame(earlier, stated)) record.saveSettings(stated);
  return result;
}

function settingsOf(description: SeedQueue): Settings {
  return asStored({ ...description, region: undefined, messages: undefined, damagedMessages: undefined });
}

function isSame(first: unknown, second: unknown): boolean {
  return isDeepStrictEqual(asStored(first), asStored(second));
}

function asStored(value: unknown = {}): Settings {
  return JSON.parse(JSON.stringify(value)) as Settings;
}
