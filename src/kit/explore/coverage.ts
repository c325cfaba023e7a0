// What a search has tried, and what it could not see.
import { printable } from "../../util/log";
import { plural } from "../../util/plural";
import { REPLY_SUFFIX } from "./plans";
import type { ClientWords } from "./report";
import type { Run } from "./run";
import { type Coverage, type Effect, EFFECT_NAMES, type Exploration } from "./types";

export class CoverageTracker {
  private readonly calls = new Set<string>();
  private readonly steps = new Set<string>();
  private readonly runsByEffect = new Map<Effect, number>();
  private readonly crashesWithNoFault = new Set<string>();
  private hasWorkers = false;
  private hasRenewedAgain = false;

  constructor(
    private readonly wanted: readonly Effect[],
    private readonly words: ClientWords,
  ) {}

  note(run: Run): void {
    for (const { step, operation, queue } of run.points) {
      if (step === undefined) this.calls.add(`${operation.replace(REPLY_SUFFIX, "")} on ${queue}`);
      else this.steps.add(step);
    }
    for (const effect of new Set(run.faults.map((fault) => fault.effect)))
      this.runsByEffect.set(effect, (this.runsByEffect.get(effect) ?? 0) + 1);
    if (run.faults.length === 0 && run.crashes[0]) this.crashesWithNoFault.add(run.crashes[0]);
    this.hasWorkers ||= run.hasWorkers;
    this.hasRenewedAgain ||= run.hasRenewedAgain;
  }

  /** Without a `reason`, the search is exhausted. */
  result(runs: number, maxFaults: number, reason: string | undefined): Exploration {
    const tried = EFFECT_NAMES.filter((effect) => this.runsByEffect.has(effect));
    const coverage: Coverage = {
      calls: [...this.calls],
      steps: [...this.steps],
      effects: Object.fromEntries(tried.map((effect) => [effect, this.runsByEffect.get(effect)])),
      unseen: this.unseen(tried),
    };
    const lists = { Calls: coverage.calls, Steps: coverage.steps, Effects: tried };
    const lines = [
      `No failure in ${plural(runs, "run")}. ${reason ?? `That is every set of up to ${plural(maxFaults, "fault")}.`}`,
      ...Object.entries(lists).map(([title, names]) => `${title}: ${names.join(", ") || "none"}.`),
      ...coverage.unseen,
      ...[...this.crashesWithNoFault]
        .slice(0, 1)
        .map((error) => `With no fault, a worker crashed and was started again: ${error}`),
    ];
    return {
      runs,
      exhausted: !reason,
      ...(reason && { reason }),
      coverage,
      summary: lines.map(printable).join("\n"),
    };
  }

  private unseen(tried: Effect[]): string[] {
    const leftOut = EFFECT_NAMES.filter((effect) => !this.wanted.includes(effect));
    const impossible = this.wanted.filter((effect) => !tried.includes(effect));
    const sentences = [
      !this.hasWorkers &&
        `It tried no crash, shutdown, stall or race, because no worker was started by ${this.words.workers}.`,
      this.hasWorkers &&
        this.steps.size === 0 &&
        "The workers reported no step, so it tried nothing between their effects on anything but queues.",
      this.steps.size > 0 && "Effects that are neither queue calls nor these steps were out of sight.",
      this.hasRenewedAgain && "Of the renewals of one delivery, only the first met faults.",
      leftOut.length > 0 && `Left out by request: ${leftOut.join(", ")}.`,
      this.hasWorkers && impossible.length > 0 && `Never tried: ${impossible.join(", ")}.`,
    ];
    return sentences.filter((sentence) => sentence !== false);
  }
}
