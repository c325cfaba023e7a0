// The search for the fewest faults under which a user's scenario fails.
//
// 1. Run it twice with no fault, and note its calls and steps.
// 2. Make a plan for each effect that each of those could meet, and run the plans in turn.
// 3. A run that passes gives longer plans, from the calls and steps that came after its last fault.
// 4. Stop at the first failure that a careful run confirms. Shorter plans came first, so it needs all its faults.
import { hash } from "node:crypto";
import { invalid, millisecondsIn } from "../../util/control-error";
import { codeOf } from "../../util/errors";
import { plural } from "../../util/plural";
import { DAY } from "../../util/units";
import { CoverageTracker } from "./coverage";
import { EFFECTS } from "./effects";
import { RunPacer } from "./pacing";
import { describeFault, fromReplay, keyOf, toReplay } from "./plans";
import { type ClientKind, CLIENTS, Reporter } from "./report";
import { type RunPace, type Run, runOnce, type RunEnvironment } from "./run";
import { type Effect, EFFECT_NAMES, type Exploration, type PlannedFault, type SearchOptions } from "./types";

/** Runs with workers of ours are quicker, and have more that can go wrong. */
const DEFAULT_MAX_RUNS = { withWorkers: 5000, without: 500 };
/** Timing can change which calls a run makes, so a plan whose call does not come is tried again. */
const TRIES_PER_PLAN = 3;

export class FaultSearch {
  runs = 0;
  private maxRuns: number;
  private readonly maxFaults: number;
  private readonly effects: readonly Effect[];
  private readonly timeoutMs: number | undefined;
  private readonly replay: PlannedFault[] | undefined;
  private readonly pacer = new RunPacer((plan, pace) => this.run(plan, pace));
  private readonly reporter: Reporter;
  private readonly coverage: CoverageTracker;
  private readonly waiting: PlannedFault[][] = [];
  private readonly planned = new Set<string>();
  private readonly extended = new Set<string>();
  /** Of the plans that were not carried out, one with the fewest faults, and why. */
  private untried: { faults: number; reason: string } | undefined;

  /** Throws if an option is wrong. */
  constructor(
    private readonly openEnvironment: (name: string) => Promise<RunEnvironment>,
    private readonly options: SearchOptions,
    client: ClientKind,
  ) {
    const { maxFaults = 2, maxRuns = Infinity, effects = EFFECT_NAMES, timeout, replay } = checked(options);
    this.maxFaults = maxFaults;
    this.maxRuns = maxRuns;
    this.effects = effects;
    this.timeoutMs = timeout === undefined ? undefined : Math.min(millisecondsIn(timeout, "timeout"), DAY);
    if (this.timeoutMs === 0) throw invalid("timeout", "it must be more than 0.");
    this.replay = replay === undefined ? undefined : fromReplay(replay);
    this.reporter = new Reporter(CLIENTS[client], () => this.runs);
    this.coverage = new CoverageTracker(effects, CLIENTS[client]);
  }

  /** Rejects with an `ExploreError`. */
  async result(): Promise<Exploration> {
    const reason = this.replay ? await this.only(this.replay) : await this.all();
    return this.coverage.result(this.runs, this.maxFaults, reason);
  }

  private async only(plan: PlannedFault[]): Promise<string> {
    const run = await this.pacer.first(plan, true);
    if (run.ending !== "passed") throw this.reporter.failure(run);
    if (run.missed.length === 0) return "Only the faults of the replay were tried.";
    throw this.reporter.unrepeatable(
      `It no longer makes the call that this needs: ${describeFault(run.missed[0]!)}.`,
      run,
    );
  }

  /** Resolves with why it is not exhausted, if it is not. */
  private async all(): Promise<string | undefined> {
    const baseline = await this.baseline();
    this.maxRuns = this.options.maxRuns ?? DEFAULT_MAX_RUNS[baseline.hasWorkers ? "withWorkers" : "without"];
    this.extend(baseline);
    if (this.maxFaults > 0 && this.planned.size === 0)
      throw this.reporter.untested(
        "nothing-explored",
        `Nothing was explored. No call or step of this scenario can meet ${this.effects.join(" or ")}.`,
      );
    while (this.waiting.length > 0 && this.runs < this.maxRuns) {
      const plan = this.waiting.shift()!;
      const run = await this.passing(await this.attempt(plan), plan);
      const [missed] = run.missed;
      if (!missed) this.extend(run);
      else
        this.noteUntried(plan, `A call did not come again, so this was not tried: ${describeFault(missed)}.`);
    }
    if (this.waiting[0]) this.noteOutOfRuns(this.waiting[0]);
    if (this.untried?.faults === 1)
      throw this.reporter.untested("incomplete", `Not every single fault was tried. ${this.untried.reason}`);
    return this.untried?.reason;
  }

  /** Twice, since a search means nothing if the scenario is not the same each time. */
  private async baseline(): Promise<Run> {
    const opening = await this.pacer.first([], false);
    this.requireCalls(opening);
    const first = await this.passing(opening, []);
    if (this.runs >= this.maxRuns) return first;
    const second = await this.passing(await this.pacer.quickly([]), [], first);
    const [before, after] = [first, second].map(outlineOf);
    if (before !== after)
      throw this.reporter.unrepeatable(
        `With no fault, one run had ${before}, and the next ${after}.`,
        second,
      );
    if (!second.points.some(({ step }) => step === undefined))
      throw this.reporter.untested(
        "nothing-explored",
        `Nothing was explored. ${this.reporter.noCalls({ ...second, hasWorkers: second.hasWorkers && !second.hasWorkerCall })}`,
      );
    this.pacer.learnFrom([first, second]);
    return second;
  }

  /** A scenario that waits in vain for workers that never called is wired wrongly, and has found no bug. */
  private requireCalls(run: Run): void {
    const hasWaitedInVain =
      run.ending === "hung" || ["Timeout", "Conflict"].includes(codeOf(run.error) ?? "");
    const isUnwired = run.hasWorkers
      ? !run.hasWorkerCall && run.crashes.length === 0 && (hasWaitedInVain || run.ending === "passed")
      : run.points.length === 0 && run.sent > 0 && hasWaitedInVain;
    if (isUnwired)
      throw this.reporter.untested(
        "nothing-explored",
        `Nothing was explored. ${this.reporter.noCalls(run)}`,
        run.error,
      );
  }

  private async attempt(plan: PlannedFault[]): Promise<Run> {
    let run = await this.pacer.quickly(plan);
    for (let tries = 1; tries < TRIES_PER_PLAN && this.runs < this.maxRuns; tries++) {
      if (run.ending !== "passed" || run.missed.length === 0) break;
      run = await this.pacer.carefully(plan);
    }
    return run;
  }

  /** Throws unless the run passed, or failed only because we were hasty. `earlier` is a pass of the same plan. */
  private async passing(attempt: Run, plan: PlannedFault[], earlier?: Run): Promise<Run> {
    const { run, isUnrepeatable } = await this.pacer.confirm(attempt, plan);
    if (run.ending === "passed") return run;
    if (!isUnrepeatable && !earlier) throw this.reporter.failure(run);
    const under = plan.length > 0 ? "Under the same faults" : "With no fault";
    throw this.reporter.unrepeatable(`${under}, it passed once and failed once.`, run);
  }

  /** Only points after its last fault are new: an earlier one gives a set that another run leads to. */
  private extend(run: Run): void {
    const { faults, points } = run;
    const course = courseOf(run);
    if (faults.length >= this.maxFaults || this.extended.has(course)) return;
    this.extended.add(course);
    const later = points.slice(points.findLastIndex(({ fault }) => fault) + 1);
    const candidates = later.flatMap(({ effects, protocol, operation, queue, step, call }) =>
      effects
        .filter((one) => this.effects.includes(one))
        .map((effect) => ({ effect, protocol, operation, queue, step, call })),
    );
    for (const fault of candidates.sort((a, b) => rankOf(a.effect) - rankOf(b.effect))) {
      const next = [...faults, fault];
      const key = toReplay(next).split(",").sort().join();
      if (this.planned.has(key)) continue;
      this.planned.add(key);
      // What could never be run need not be kept.
      if (this.waiting.length >= this.maxRuns) return this.noteOutOfRuns(next);
      this.waiting.push(next);
    }
  }

  private noteOutOfRuns(plan: PlannedFault[]): void {
    this.noteUntried(plan, `The search reached ${this.reporter.words.maxRuns}, ${this.maxRuns}.`);
  }

  private noteUntried({ length: faults }: PlannedFault[], reason: string): void {
    if (faults < (this.untried?.faults ?? Infinity)) this.untried = { faults, reason };
  }

  private async run(plan: PlannedFault[], pace: RunPace): Promise<Run> {
    let run: Run;
    // Its host now knows to ask before that step, so the faults can be given their true places.
    for (let tries = 1; ; tries++) {
      const name = `run ${this.runs + 1}, ${plan.length > 0 ? toReplay(plan) : "no fault"}`;
      run = await runOnce(await this.openEnvironment(name), plan, pace, this.timeoutMs);
      this.runs++;
      this.options.onProgress?.({ runs: this.runs, waiting: this.waiting.length });
      if (!run.hasLateStep || plan.length === 0 || tries === TRIES_PER_PLAN) break;
    }
    this.coverage.note(run);
    return run;
  }
}

/** The queue's faults come first, call by call. The rest come effect by effect, so that the plainest story is found first. */
function rankOf(effect: Effect): number {
  return EFFECTS[effect].rule ? 0 : EFFECT_NAMES.indexOf(effect);
}

function checked(options: SearchOptions): SearchOptions {
  const { maxFaults = 0, maxRuns = 1, effects = EFFECT_NAMES, replay = "", onProgress = () => {} } = options;
  if (!Number.isInteger(maxFaults) || maxFaults < 0)
    throw invalid("maxFaults", "it must be a whole number from 0.");
  if (!Number.isInteger(maxRuns) || maxRuns < 1)
    throw invalid("maxRuns", "it must be a whole number from 1.");
  if (
    !Array.isArray(effects) ||
    effects.length === 0 ||
    effects.some((one: Effect) => !EFFECT_NAMES.includes(one))
  )
    throw invalid("effects", `it must be a list of some of ${EFFECT_NAMES.join(", ")}.`);
  if (typeof replay !== "string") throw invalid("replay", "it must be a string.");
  if (typeof onProgress !== "function") throw invalid("onProgress", "it must be a function.");
  return options;
}

/**
 * The same for two runs that cannot differ from here on: the same starts of the same workers did the same things in the
 * same order. So it is for a shutdown that came at either of two points between two looks at the signal.
 */
function courseOf({ points, faults }: Run): string {
  const steps = points.map((point) => [
    keyOf(point),
    point.start,
    point.fault && !EFFECTS[point.fault].showsInOrder ? point.fault : "",
  ]);
  const stopped = faults.map(({ effect, worker }) => (effect === "overtake" ? "" : `${effect} ${worker}`));
  return hash("sha1", JSON.stringify([steps, stopped.filter(Boolean)]));
}

/** What timing cannot change about a run. How many receives it takes to get the messages, it can. */
function outlineOf({ points, sent }: Run): string {
  const kinds = new Set(points.map(({ operation, queue, step }) => step ?? `${operation} on ${queue}`));
  return `${plural(sent, "message")} and ${[...kinds].sort().join(", ") || "no calls"}`;
}
