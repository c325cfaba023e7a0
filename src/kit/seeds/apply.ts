import { inSlices } from "../../util/slices";
import type { Scope } from "../scope";
import type { ImportStep, Seed, SeedOptions, SeedResult } from "./schemas";
import { applyEdits } from "./edits";
import { takeImportStep } from "./import-steps";
import { planSeed, resultOf } from "./plan";
import { entriesOf } from "./sections";
import { storeChanges } from "./storing";

type SeedInput = Seed & SeedOptions & { import?: ImportStep };

/** Seeds that name the same queue run one after another, since each decides by what exists. */
export function applySeed(scope: Scope, input: SeedInput): Promise<SeedResult> {
  const names = entriesOf(input).map(({ name }) => name);
  return scope.kit.seeding.runExclusive(names, () => planAndStore(scope, input));
}

async function planAndStore(scope: Scope, input: SeedInput): Promise<SeedResult> {
  if (input.onlyEdits) return applyEdits(scope, input, input.dryRun);
  const planned = await inSlices(planSeed(scope, input));
  if (input.import) return takeImportStep(scope, planned, input.import, input);
  const wanted = planned.filter(({ existing }) => !(existing && input.skipExisting));
  const result = resultOf(planned, wanted);
  const changes = wanted.map(({ change }) => change);
  if (!input.dryRun) await storeChanges(scope, changes);
  return result;
}
