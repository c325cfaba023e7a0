import type { Scope } from "../operations/scope";
import type { Seed, SeedResult } from "../types";
import { type ImportProgress, type ImportStep, takeImportStep } from "./import-steps";
import { planSeed, storePlanned } from "./plan";

export interface SeedOptions {
  /** Leaves a queue that exists as it is. Otherwise it gets the seed's settings and messages too. */
  skipExisting?: boolean;
  /** Only checks it. */
  dryRun?: boolean;
}

export function applySeed(
  scope: Scope,
  input: Seed & SeedOptions & { import?: ImportStep },
): SeedResult & Partial<ImportProgress> {
  const planned = planSeed(scope, input);
  if (input.import) return takeImportStep(scope, planned, input.import, input);
  const wanted = planned.filter(({ existing }) => !(existing && input.skipExisting));
  return storePlanned(scope, planned, wanted, input);
}
