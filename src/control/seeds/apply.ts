import type { Scope } from "../operations/scope";
import type { ImportStep, Seed, SeedOptions, SeedResult } from "../shapes";
import { takeImportStep } from "./import-steps";
import { planSeed, storePlanned } from "./plan";

export function applySeed(scope: Scope, input: Seed & SeedOptions & { import?: ImportStep }): SeedResult {
  const planned = planSeed(scope, input);
  if (input.import) return takeImportStep(scope, planned, input.import, input);
  const wanted = planned.filter(({ existing }) => !(existing && input.skipExisting));
  return storePlanned(scope, planned, wanted, input);
}
