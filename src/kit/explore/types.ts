import type { Duration } from "../../util/duration";
import type { Effect } from "./effects";

/** A call is named by what does not change from run to run. */
export interface CallName {
  protocol: string;
  operation: string;
  queue: string;
  /** From 1, among those of its operation and queue. Empty polls and an SDK's retries are not counted. */
  call: number;
}

export interface PlannedFault extends CallName {
  effect: Effect;
}

export interface ExploreOptions {
  /** In one run. The default is 2. */
  maxFaults?: number;
  /** The default is 500. A run that confirms a failure may go beyond it. */
  maxRuns?: number;
  /** After which a run counts as hung, in real time. The default is 10 seconds. */
  timeout?: Duration;
  /** From an error. The scenario then runs with just those faults. */
  replay?: string;
  /** Called after each run. `waiting` are the runs that are known to be still to come. */
  onProgress?: (progress: { runs: number; waiting: number }) => void;
}

export interface Exploration {
  runs: number;
  /** Whether every set of up to `maxFaults` faults has been tried. */
  exhausted: boolean;
  /** Why not, in a sentence. */
  reason?: string;
}

export class ExploreError extends Error {
  override readonly name = "ExploreError";

  constructor(
    message: string,
    /** The scenario failed under faults, failed under none, did not end, did not do the same twice, made no call, or was not tried under every single fault. */
    readonly kind: "fault" | "no-fault" | "hang" | "unrepeatable" | "nothing-explored" | "incomplete",
    readonly faults: PlannedFault[],
    readonly replay: string,
    /** How many were made. */
    readonly runs: number,
    cause: unknown,
  ) {
    super(message, cause === undefined ? undefined : { cause });
  }
}
