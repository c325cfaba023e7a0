// The runs of one search, of which the latest failures are kept: the report is of one of them.
import type { RunEnvironment } from "../../kit/explore/run";
import type { ExploreError } from "../../kit/explore/types";
import type { EmulatorOptions } from "../../options";
import { CannotRunError } from "./program";
import type { Programs } from "./programs";
import { CommandRun, type RunSettings } from "./run";

/** A failure, and the run that is made to confirm it. */
const FAILURES_KEPT = 2;

export class Runs {
  private latest: CommandRun | undefined;
  private readonly failures: CommandRun[] = [];

  /** With `staysOpen`, a failed run keeps its server, unless the next run needs its port. */
  constructor(
    private readonly settings: RunSettings,
    private readonly programs: Programs,
    private readonly staysOpen: boolean,
  ) {}

  async next(name: string): Promise<RunEnvironment> {
    const { latest, failures, settings } = this;
    if (latest?.error instanceof CannotRunError) throw latest.error;
    if (latest && latest.ending !== "passed") failures.push(latest);
    if (latest?.ending === "passed" || !this.staysOpen || hasFixedPort(settings.options))
      await latest?.discard();
    if (failures.length > FAILURES_KEPT) await failures.shift()!.discard();
    this.latest = new CommandRun(settings, this.programs);
    return this.latest.open(name);
  }

  reportedBy({ kind, cause }: ExploreError): CommandRun {
    const runs = [...this.failures, this.latest!];
    const isOfFailure = cause !== undefined || kind === "hang";
    return (
      runs.find(({ error }) => cause !== undefined && error === cause) ??
      runs.findLast(({ ending }) => isOfFailure && ending !== "passed") ??
      this.latest!
    );
  }

  async discardAll(): Promise<void> {
    for (const run of [...this.failures, this.latest]) await run?.discard();
  }
}

function hasFixedPort(options: EmulatorOptions): boolean {
  return [options, ...Object.values(options)].some((part) => (part as { port?: number } | undefined)?.port);
}
