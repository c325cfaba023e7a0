import * as s from "../../util/schema/schema";
import { CLIENTS, type ClientKind } from "./report";
import { EFFECT_NAMES, ERROR_KINDS, type Exploration, type PlannedFault } from "./types";

const effect = s.oneOf(EFFECT_NAMES);
const strings = s.listOf(s.string);

export const explorationOptions = s.partial({
  maxFaults: s.integer(0, 10),
  maxRuns: s.integer(1, 100_000),
  effects: s.listOf(effect),
  timeout: s.duration,
  replay: s.refined(s.string, { maxLength: 10_000 }),
  /** Begins the name of each run's sandbox. */
  name: s.string,
  /** Decides what the options are called in the words of the result. The default is "javascript". */
  client: s.oneOf(Object.keys(CLIENTS) as ClientKind[]),
});
export type ExplorationOptions = s.Infer<typeof explorationOptions>;

/** How the last run's scenario ended. With no `error`, it passed. */
export const runOutcome = s.object(
  { id: s.string },
  {
    error: s.string,
    /** If that error was one of the control API's: its code. */
    errorCode: s.string,
  },
);
export type RunOutcome = s.Infer<typeof runOutcome>;

export const plannedFault: s.Schema<PlannedFault> = s.object(
  { effect, protocol: s.string, operation: s.string, queue: s.string, call: s.count },
  { step: s.string, worker: s.string },
);

export const explorationResult = s.standingFor<Exploration>(
  s.object(
    {
      runs: s.count,
      exhausted: s.boolean,
      coverage: s.object({ calls: strings, steps: strings, effects: s.mapOf(s.count), unseen: strings }),
      summary: s.string,
    },
    { reason: s.string },
  ),
);

export const explorationFailure = s.object(
  {
    kind: s.oneOf(ERROR_KINDS),
    message: s.string,
    faults: s.listOf(plannedFault),
    replay: s.string,
    runs: s.count,
  },
  {
    /** The number of the run whose error is its cause. */
    run: s.count,
  },
);
export type ExplorationFailure = s.Infer<typeof explorationFailure>;
