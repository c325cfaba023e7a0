import { inTurns } from "../../support/pace";
import type { Scope } from "../operations/scope";
import type { ImportStep, Seed, SeedOptions, SeedResult } from "./shapes";
import { takeImportStep } from "./import-steps";
import { planSeed, resultOf } from "./plan";
import { storeChanges } from "./storing";

export async function applySeed(
  scope: Scope,
  input: Seed & SeedOptions & { import?: ImportStep },
): Promise<SeedResult> {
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
