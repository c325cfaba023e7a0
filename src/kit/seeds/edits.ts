// The seed of a start. What it says of each queue is kept with the data, so that the next start can tell an edit of
// the seed, which it applies, from a client's change of the queue, which it leaves.
import { isDeepStrictEqual } from "node:util";
import { inSlices } from "../../util/slices";
import type { Scope } from "../scope";
import { type PlannedQueue, planSeed, resultOf } from "./plan";
import type { Seed, SeedQueue, SeedResult } from "./schemas";
import { storeChanges } from "./storing";

type Settings = Record<string, unknown>;
/** By the key of a planned queue. Those with no settings are left out. */
type Statements = Record<string, Settings>;

/** It has no queues, and its settings are the statements. */
const NAMESPACE = "seed";

export async function applyEdits(scope: Scope, seed: Seed, dryRun = false): Promise<SeedResult> {
  const record = scope.sandbox.engine.namespace<never, never, Statements>(NAMESPACE);
  const earlier = record.settings ?? {};
  const stated: Statements = {};
  const planned = await inSlices(
    planSeed(scope, seed, (key, description) => {
      const settings = settingsOf(description);
      if (Object.keys(settings).length > 0) stated[key] = settings;
      return { ...emptied(earlier[key]), ...description };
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
  const keptSettings = edited.flatMap((one) =>
    leftBehind(earlier[one.key], stated[one.key], currentSettings(scope, one), one.place),
  );
  return { ...result, keptSettings };
}

function settingsOf(description: SeedQueue): Settings {
  return asStored({ ...description, region: undefined, messages: undefined, damagedMessages: undefined });
}

/** So that a field that has gone from the seed is stated, as empty. */
function emptied(settings: Settings = {}): Settings {
  const collections = Object.entries(settings).filter(([, value]) => typeof value === "object");
  return Object.fromEntries(collections.map(([field, value]) => [field, Array.isArray(value) ? [] : {}]));
}

function currentSettings({ served }: Scope, { change, existing }: PlannedQueue): unknown {
  return served.find(({ protocol }) => protocol.name === change.protocol)!.adapter.describeQueue(existing!);
}

/** The places of what is no longer stated, but still set. Some protocols change only the settings that are named. */
function leftBehind(earlier: unknown, stated: unknown, current: unknown, place: string): string[] {
  if (current === undefined) return [];
  if (!isMap(earlier) || !isMap(current)) return earlier !== undefined && stated === undefined ? [place] : [];
  return Object.keys(earlier).flatMap((name) =>
    leftBehind(earlier[name], isMap(stated) ? stated[name] : undefined, current[name], `${place}.${name}`),
  );
}

function isMap(value: unknown): value is Settings {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function isSame(first: unknown, second: unknown): boolean {
  return isDeepStrictEqual(asStored(first), asStored(second));
}

function asStored(value: unknown = {}): Settings {
  return JSON.parse(JSON.stringify(value)) as Settings;
}
