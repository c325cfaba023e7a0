import type { Duration } from "../../util/duration";

export const EFFECT_NAMES = [
  "lost-reply",
  "failed-call",
  "duplicate",
  "reorder",
  "partial-batch",
  "crash",
  "shutdown",
  "overtake",
  "stall",
  "failed-step",
  "lost-result",
] as const;
export type Effect = (typeof EFFECT_NAMES)[number];

/** A call or a step is named by what does not change from run to run. */
export interface PointName {
  /** These three are empty for a step. */
  protocol: string;
  operation: string;
  queue: string;
  step?: string;
  /** From 1, among those of the same name. Empty polls and an SDK's retries are not counted. */
  call: number;
}

export interface PlannedFault extends PointName {
  effect: Effect;
  /** Whose call or step it was, if that was a worker of ours. */
  worker?: string;
}

export interface SearchOptions {
  /** In one run. The default is 2. */
  maxFaults?: number;
  /** The default is 5,000 with workers of ours, and otherwise 500. A run that confirms a failure may go beyond it. */
  maxRuns?: number;
  /** Only these are tried. By default all. */
  effects?: Effect[];
  /** The real time that one run may take. By default it may go on for 2 minutes, but only 10 seconds without progress. */
  timeout?: Duration;
  /** From an error. The scenario then runs with just those faults. */
  replay?: string;
  /** Called after each run. `waiting` are the runs that are known to be still to come. */
  onProgress?: (progress: { runs: number; waiting: number }) => void;
}

/** What a search tried. */
export interface Coverage {
  /** Such as "DeleteMessage on orders". */
  calls: string[];
  steps: string[];
  /** For each effect that was tried, in how many runs. */
  effects: Partial<Record<Effect, number>>;
  /** What was out of sight, in sentences. */
  unseen: string[];
}

export interface Exploration {
  runs: number;
  /** Whether every set of up to `maxFaults` faults has been tried. */
  exhausted: boolean;
  /** Why not, in a sentence. */
  reason?: string;
  coverage: Coverage;
  /** All of this as text. */
  summary: string;
}

export const ERROR_KINDS = [
  "fault",
  "no-fault",
  "hang",
  "unrepeatable",
  "nothing-explored",
  "incomplete",
] as const;

export class ExploreError extends Error {
  override readonly name = "ExploreError";

  constructor(
    message: string,
    /**
     * The scenario failed under faults, failed under none, did not end, did not do the same twice, had nothing that a
     * fault could hit, or was not tried under every single fault.
     */
    readonly kind: (typeof ERROR_KINDS)[number],
    readonly faults: PlannedFault[],
    readonly replay: string,
    /** How many were made. */
    readonly runs: number,
    cause: unknown,
  ) {
    super(message, cause === undefined ? undefined : { cause });
  }
}
