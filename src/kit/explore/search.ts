// The search for the fewest faults under which a user's scenario fails. It goes breadth first, and takes each
// next fault from the calls that were made under the faults before it.
import type { EmulatorOptions } from "../../options";
import { invalid, millisecondsIn } from "../../util/control-error";
import { formatDuration } from "../../util/duration";
import { UsageError } from "../../util/errors";
import { plural } from "../../util/plural";
import { DAY } from "../../util/units";
import { describeFault, fromReplay, keyOf, toReplay } from "./plans";
import { reportOf } from "./report";
import { type Run, runOnce, type Scenario } from "./run";
import { type Exploration, ExploreError, type ExploreOptions, type PlannedFault } from "./types";

/** How long a worker that polls on may be silent about a message before its lease is skipped. */
const CAREFUL_CALM_MS = 400;
/** The same, for a worker that seems to have lost a message to a skip. */
const PATIENT_CALM_MS = 2500;
const MIN_CALM_MS = 20;
/** Timing can change which calls a run makes, so a plan whose call does not come is tried again. */
const TRIES_PER_PLAN = 3;
const NO_CALLS =
  "The emulator saw no call that sent, received or named a message. Each run has a new emulator, so make the " +
  "worker's client inside the scenario, from that emulator's connectionString or other client settings.";

export async function explore(
  scenario: Scenario,
  given: ExploreOptions & EmulatorOptions,
): Promise<Exploration> {
  const { maxFaults = 2, maxRuns = 500, timeout = "10s", replay, onProgress, ...options } = given;
  if (!Number.isInteger(maxFaults) || maxFaults < 0)
    throw invalid("maxFaults", "it must be a whole number from 0.");
  if (!Number.isInteger(maxRuns) || maxRuns < 1)
    throw invalid("maxRuns", "it must be a whole number from 1.");
  if (options.location !== undefined)
    throw new UsageError("Each run needs a fresh emulator, so it cannot have a location.");
  const timeoutMs = Math.min(millisecondsIn(timeout, "timeout"), DAY);
  if (timeoutMs === 0) throw invalid("timeout", "it must be more than 0.");
  if (replay !== undefined && typeof replay !== "string") throw invalid("replay", "it must be a string.");
  if (onProgress !== undefined && typeof onProgress !== "function")
    throw invalid("onProgress", "it must be a function.");
  const search = new Search(scenario, { options, timeoutMs, maxFaults, maxRuns, onProgress });
  return replay === undefined ? search.all() : search.only(fromReplay(replay));
}

interface Settings extends Pick<ExploreOptions, "onProgress"> {
  options: EmulatorOptions;
  timeoutMs: number;
  maxFaults: number;
  maxRuns: number;
}

class Search {
  private runs = 0;
  private calmMs = CAREFUL_CALM_MS;
  /** For the runs whose failure is reported. */
  private carefulMs = CAREFUL_CALM_MS;
  /** Of the plans that were not carried out, one with the fewest faults, and why. */
  private untried: { plan: PlannedFault[]; reason: string } | undefined;
  private readonly waiting: PlannedFault[][] = [];
  private readonly planned = new Set<string>();

  constructor(
    private readonly scenario: Scenario,
    private readonly settings: Settings,
  ) {}

  async only(plan: PlannedFault[]): Promise<Exploration> {
    const run = await this.runAtWorkersPace(plan);
    if (run.ending !== "passed") throw await this.failure(run);
    if (run.missed.length === 0)
      return { runs: this.runs, exhausted: false, reason: "Only the faults of the replay were tried." };
    const headline = `The scenario no longer makes the call that this needs: ${describeFault(run.missed[0]!)}.`;
    throw await this.unrepeatable(headline, run);
  }

  async all(): Promise<Exploration> {
    const { maxRuns } = this.settings;
    const baseline = await this.baseline();
    if (baseline.calls.length === 0)
      throw this.untested("nothing-explored", `Nothing was explored. ${NO_CALLS}`);
    this.extend(baseline);
    while (this.waiting.length > 0 && this.runs < maxRuns) {
      const run = await this.strike(this.waiting.shift()!);
      const confirmed = run.ending === "passed" ? run : await this.confirm(run);
      const [missed] = confirmed.missed;
      if (!missed) this.extend(confirmed);
      else
        this.noteUntried(
          run.plan,
          `A call did not come again, so this was not tried: ${describeFault(missed)}.`,
        );
    }
    if (this.waiting[0]) this.noteUntried(this.waiting[0], this.outOfRuns);
    if (!this.untried) return { runs: this.runs, exhausted: true };
    const { plan, reason } = this.untried;
    if (plan.length === 1) throw this.untested("incomplete", `Not every single fault was tried. ${reason}`);
    return { runs: this.runs, exhausted: false, reason };
  }

  private get outOfRuns(): string {
    return `The search reached maxRuns, ${this.settings.maxRuns}.`;
  }

  private noteUntried(plan: PlannedFault[], reason: string): void {
    if (plan.length < (this.untried?.plan.length ?? Infinity)) this.untried = { plan, reason };
  }

  private untested(kind: ExploreError["kind"], message: string): ExploreError {
    return new ExploreError(message, kind, [], toReplay([]), this.runs, undefined);
  }

  /** Twice, since a search means nothing if the scenario is not the same each time. */
  private async baseline(): Promise<Run> {
    const first = await this.runAtWorkersPace([]);
    if (first.ending === "hung" || this.runs >= this.settings.maxRuns) {
      if (first.ending !== "passed") throw await this.failure(first);
      return first;
    }
    const second = await this.run([], this.carefulMs);
    const failed = [first, second].filter(({ ending }) => ending !== "passed");
    if (failed.length === 2) throw await this.failure(first);
    if (failed.length === 1)
      throw await this.unrepeatable("With no fault, it passed once and failed once.", failed[0]!);
    const [before, after] = [first, second].map(outlineOf);
    if (before !== after)
      throw await this.unrepeatable(`With no fault, one run had ${before}, and the next ${after}.`, second);
    this.calmMs = calmFor(Math.min(first.longestPauseMs, second.longestPauseMs));
    this.carefulMs = Math.max(this.carefulMs, this.calmMs);
    return second;
  }

  /** Until a worker's pace is known, a skip may take a message from one that is only slow. */
  private async runAtWorkersPace(plan: PlannedFault[]): Promise<Run> {
    const run = await this.run(plan, this.carefulMs);
    if (run.skips === 0 || (run.ending === "passed" && run.refused === 0)) return run;
    // A replay may be failing for its own reasons, so the pace is taken from a run with no fault.
    const patient = await this.run([], PATIENT_CALM_MS);
    if (patient.ending !== "passed" || patient.longestPauseMs < CAREFUL_CALM_MS / 2) return run;
    this.carefulMs = calmFor(patient.longestPauseMs);
    return plan.length === 0 ? patient : this.run(plan, this.carefulMs);
  }

  private async strike(plan: PlannedFault[]): Promise<Run> {
    let run = await this.run(plan, this.calmMs);
    for (let tries = 1; tries < TRIES_PER_PLAN && this.runs < this.settings.maxRuns; tries++) {
      if (run.ending !== "passed" || run.missed.length === 0) break;
      run = await this.run(plan, this.carefulMs);
    }
    return run;
  }

  /** Throws, unless the failure came only from skipping a lease that a slow worker still held. */
  private async confirm(failed: Run): Promise<Run> {
    const again = await this.run(failed.plan, this.carefulMs);
    if (again.ending !== "passed") throw await this.failure(again);
    if (failed.skips === 0)
      throw await this.unrepeatable("Under the same faults, it failed once and passed once.", failed);
    this.calmMs = Math.min(2 * this.calmMs, this.carefulMs);
    return again;
  }

  /** Only calls after its last fault are new: an earlier one gives a set that another run leads to. */
  private extend({ plan, calls }: Run): void {
    if (plan.length >= this.settings.maxFaults) return;
    const later = calls.slice(calls.map(({ isStruck }) => isStruck).lastIndexOf(true) + 1);
    for (const { protocol, operation, queue, call, effects } of later) {
      for (const effect of effects) {
        const next = [...plan, { effect, protocol, operation, queue, call }];
        const key = toReplay(next).split(",").sort().join();
        if (this.planned.has(key)) continue;
        // What could never be run need not be kept.
        if (this.waiting.length >= this.settings.maxRuns) return this.noteUntried(next, this.outOfRuns);
        this.planned.add(key);
        this.waiting.push(next);
      }
    }
  }

  private async run(plan: PlannedFault[], calmMs: number): Promise<Run> {
    const run = await runOnce(this.scenario, plan, { ...this.settings, calmMs });
    this.runs++;
    this.settings.onProgress?.({ runs: this.runs, waiting: this.waiting.length });
    return run;
  }

  private failure(run: Run): Promise<ExploreError> {
    const plan = run.plan.filter((fault) => !run.missed.includes(fault));
    const under =
      plan.length > 0
        ? `under ${plural(plan.length, "fault")}:`
        : `with no fault.${run.calls.length === 0 ? ` ${NO_CALLS}` : ""}`;
    const hang = `The scenario hangs: it had not ended after its timeout of ${formatDuration(this.settings.timeoutMs)}, ${under}`;
    if (run.ending === "hung") return reportOf("hang", hang, { ...run, plan }, this.runs);
    return reportOf(
      plan.length > 0 ? "fault" : "no-fault",
      `The scenario fails ${under}`,
      { ...run, plan },
      this.runs,
    );
  }

  private unrepeatable(how: string, run: Run): Promise<ExploreError> {
    return reportOf("unrepeatable", `The scenario does not repeat itself. ${how}`, run, this.runs);
  }
}

/** A margin over the worker's own pause, but a bounded one: each wait comes out of the scenario's timeouts. */
function calmFor(pauseMs: number): number {
  return MIN_CALM_MS + Math.min(3 * pauseMs, pauseMs + CAREFUL_CALM_MS);
}

/** What timing cannot change about a run. How many receives it takes to get the messages, it can. */
function outlineOf({ calls, sent }: Run): string {
  const kinds = new Map(
    calls.map((call) => [keyOf({ ...call, call: 0 }), `${call.operation} on ${call.queue}`]),
  );
  return `${plural(sent, "message")} and ${[...kinds.values()].sort().join(", ") || "no calls"}`;
}
