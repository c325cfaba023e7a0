// Runs a plan as quickly as its workers allow, and makes sure that a failure is not the fault of our haste.
import { BackOffDetector } from "../workers/back-off";
import { CAREFUL_CALM_MS } from "../workers/clock-skipper";
import { ConcurrencyDetector } from "../workers/concurrency";
import type { PatienceLevel } from "../workers/patience";
import type { RunPace, Run } from "./run";
import type { PlannedFault } from "./types";

/** For a client that is no worker of ours, and seems to have lost a message to a skip. */
const PATIENT_CALM_MS = 4000;
const MIN_CALM_MS = 20;

export interface ConfirmedRun {
  run: Run;
  /** Set if the same plan at the same pace both failed, as `run` did, and passed. */
  isUnrepeatable?: boolean;
}

export class RunPacer {
  private level: PatienceLevel = "quick";
  /** Whether more patience may still keep the clock from taking a message that a worker is at work on. */
  private mayJudgeBetter = true;
  private readonly learned = { concurrency: new ConcurrencyDetector(), backOffs: new BackOffDetector() };
  private calmMs = CAREFUL_CALM_MS;
  /** For the runs whose failure is reported. */
  private carefulMs = CAREFUL_CALM_MS;

  constructor(private readonly runAt: (plan: PlannedFault[], pace: RunPace) => Promise<Run>) {}

  quickly(plan: PlannedFault[]): Promise<Run> {
    return this.runAt(plan, { level: this.level, calmMs: this.calmMs, ...this.learned });
  }

  carefully(plan: PlannedFault[]): Promise<Run> {
    return this.runAt(plan, { level: "persistent", calmMs: this.carefulMs, ...this.learned });
  }

  /** A search's first run. Until a client's pace is known, a skip may take a message from one that is only slow. */
  async first(plan: PlannedFault[], isCareful: boolean): Promise<Run> {
    const run = await (isCareful ? this.carefully(plan) : this.quickly(plan));
    if (run.hasWorkers || run.skips === 0 || (run.ending === "passed" && !run.hasMisjudged)) return run;
    // A replay may be failing for its own reasons, so the pace is taken from a run with no fault.
    const patient = await this.runAt([], { level: this.level, calmMs: PATIENT_CALM_MS, ...this.learned });
    if (patient.ending !== "passed" || patient.longestPauseMs < CAREFUL_CALM_MS / 2) return run;
    this.calmMs = this.carefulMs = calmFor(patient.longestPauseMs);
    return plan.length === 0 ? patient : this.carefully(plan);
  }

  /** From the runs with no fault. */
  learnFrom(runs: Run[]): void {
    this.calmMs = calmFor(Math.min(...runs.map(({ longestPauseMs }) => longestPauseMs)));
    this.carefulMs = Math.max(this.carefulMs, this.calmMs);
  }

  /** Gives a run that can be trusted in place of one that may have been too quick, and slows down if it was. */
  async confirm(run: Run, plan: PlannedFault[]): Promise<ConfirmedRun> {
    const isDoubtful = run.ending !== "passed" || (run.hasWorkers && run.hasMisjudged && this.mayJudgeBetter);
    // More patience cannot cure a silence that no jump of the clock came before.
    if (!isDoubtful || (run.ending === "hung" && run.skips === 0 && !run.hasMisjudged)) return { run };
    const again = await this.carefully(plan);
    if (again.ending !== "passed") return { run: again };
    const couldBeHaste = run.hasWorkers ? this.level !== "persistent" : run.skips > 0;
    if (!couldBeHaste) return { run, isUnrepeatable: true };
    const isInVain = run.ending === "passed" && again.hasMisjudged;
    if (this.level === "quick") this.level = "patient";
    else if (!isInVain) this.level = "persistent";
    if (isInVain || this.level === "persistent") this.mayJudgeBetter = false;
    this.calmMs = Math.min(2 * this.calmMs, this.carefulMs);
    return { run: again };
  }
}

/** A margin over the client's own pause, but a bounded one: each wait comes out of the scenario's timeouts. */
function calmFor(pauseMs: number): number {
  return MIN_CALM_MS + Math.min(3 * pauseMs, pauseMs + CAREFUL_CALM_MS);
}
