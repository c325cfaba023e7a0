import { inTurns } from "../../support/pace";
import type { Scope } from "../operations/scope";
import type { ImportStep, Seed, SeedOptions, SeedResult } from "./shapes";
import { applyEdits } from "./edits";
import { takeImportStep } from "./import-steps";
import { planSeed, resultOf } from "./plan";
import { entriesOf } from "./sections";
import { storeChanges } from "./storing";

type SeedInput = Seed & SeedOptions & { import?: ImportStep };

/** Seeds that name the same queue take turns, since each decides by what exists. */
export function applySeed(scope: Scope, input: SeedInput): Promise<SeedResult> {
  const names = entriesOf(input).map(({ name }) => name);
  return scope.realm.seeding.inTurn(names, () => planAndStore(scope, input));
}

async function planAndStore(scope: Scope, input: SeedInput): Promise<SeedResult> {
  if (input.onlyEdits) return applyEdits(scope, input, input.dryRun);
  const planned = await inTurns(planSeed(scope, input));
  if (input.import) return takeImportStep(scope, planned, input.import, input);
  const wanted = planned.filter(({ existing }) => !(existing && input.skipExisting));
  const result = resultOf(planned, wanted);
  if (!input.dryRun)
    await storeChanges(
      scope,
      wanted.map(({ change }) => change),
    );
  return result;
}
