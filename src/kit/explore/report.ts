// The words for a search's result. Every client prints these as they are.
import { messageOf } from "../../util/errors";
import { printable } from "../../util/log";
import { plural } from "../../util/plural";
import type { TimelineEntry } from "../history/schemas";
import { runTime, withoutRepeats } from "../history/wording";
import { NO_WORKER_CALLS } from "../workers/wording";
import { describeFault, toReplay } from "./plans";
import type { Run } from "./run";
import { ExploreError } from "./types";

const IN_SCENARIO =
  "Each run has a new emulator, so make the worker's client inside the scenario, from that emulator's";

const LOCK_HINT =
  "A crash runs no clean-up, so a lock in memory that the worker held is held for good, unless its next start frees it.";

/** What each kind of client calls its options. */
export const CLIENTS = {
  javascript: {
    maxRuns: "maxRuns",
    timeout: "timeout",
    replay: "Replay: ",
    workers: "startWorkers",
    wiring: `${IN_SCENARIO} connectionString or other client settings.`,
  },
  python: {
    maxRuns: "max_runs",
    timeout: "timeout",
    replay: "Replay: ",
    workers: "start_workers",
    wiring: `${IN_SCENARIO} connection_string or other client settings.`,
  },
  dotnet: {
    maxRuns: "MaxRuns",
    timeout: "Timeout",
    replay: "Replay: ",
    workers: "StartWorkers",
    wiring: `${IN_SCENARIO} ConnectionString or other client settings.`,
  },
  command: {
    maxRuns: "--max-runs",
    timeout: "--timeout",
    replay: "To run it again, add: --replay ",
    workers: "--worker",
    wiring:
      "The command must connect as its environment says: by QUEUESTONE_URL, or by the variables that SDKs read.",
    noWorkerCalls:
      "No worker has made a queue call. Each must connect by the variables that it is started with, " +
      "which are those that `queuestone exec` sets.",
  },
};
export type ClientKind = keyof typeof CLIENTS;
export type ClientWords = (typeof CLIENTS)[ClientKind];

/** Of a long story, the lines that stay: at its start, around each fault, and at its end. */
const LINES_KEPT = { whole: 40, first: 6, before: 4, after: 12, last: 10 };

const indented = (text: string): string => text.replace(/^(?=.)/gm, "  ");

export class Reporter {
  constructor(
    readonly words: ClientWords,
    private readonly runsSoFar: () => number,
  ) {}

  failure(run: Run): ExploreError {
    const { faults, hang, points } = run;
    const under = faults.length > 0 ? `under ${plural(faults.length, "fault")}:` : "with no fault.";
    const hint = points.length === 0 && !run.hasWorkers && this.noCalls(run);
    if (hang) {
      const headline = `The scenario hangs, or is only slow. It had not ended after ${hang.limit}, ${under}`;
      return this.report("hang", headline, run, [
        hang.state,
        hint,
        !this.isCommand && faults.some(({ effect }) => effect === "crash") && LOCK_HINT,
        `That need not be a bug. If it is slow, raise ${this.words.timeout}.`,
      ]);
    }
    if (!run.hasMisjudged || !run.hasWorkers)
      return this.report(faults.length > 0 ? "fault" : "no-fault", `The scenario fails ${under}`, run, [
        hint,
      ]);
    const doubt =
      "A worker polled on and was silent about a message, so the clock passed its lease, but it was still at work on it. " +
      (this.isCommand
        ? "Have it poll only when it is free, or shorten that work in tests."
        : "Make its slow work a step, so that time waits for it.");
    return this.report(
      "hang",
      `We cannot tell whether a worker is slow or has dropped a message, ${under}`,
      run,
      [doubt],
    );
  }

  unrepeatable(how: string, run: Run): ExploreError {
    return this.report("unrepeatable", `The scenario does not repeat itself. ${how}`, run, [
      run.hasWorkers &&
        !this.isCommand &&
        "If it waits by sleeping or polling, wait for the workers to settle instead.",
    ]);
  }

  /** For a search that has found nothing, and cannot be said to have passed. */
  untested(kind: "nothing-explored" | "incomplete", message: string, cause?: unknown): ExploreError {
    return new ExploreError(message, kind, [], toReplay([]), this.runsSoFar(), cause);
  }

  noCalls({ hasWorkers }: Run): string {
    return hasWorkers
      ? this.isCommand
        ? CLIENTS.command.noWorkerCalls
        : NO_WORKER_CALLS
      : `The emulator saw no call that sent, received or named a message. ${this.words.wiring}`;
  }

  /** Its workers are processes, which have no steps and really die. */
  private get isCommand(): boolean {
    return this.words === CLIENTS.command;
  }

  private report(
    kind: ExploreError["kind"],
    headline: string,
    run: Run,
    notes: (string | false)[],
  ): ExploreError {
    const { faults, ending, error, timeline } = run;
    const replay = toReplay(faults);
    const parts = [
      [headline, ...faults.map((fault, index) => printable(`  ${index + 1}. ${describeFault(fault)}.`))].join(
        "\n",
      ),
      notes.filter(Boolean).join(" "),
      ending === "failed" && `Its error:\n${indented(messageOf(error).trim())}`,
      timeline.length > 0 && `What happened:\n${indented(storyOf(timeline))}`,
      this.words.replay + replay,
    ];
    return new ExploreError(
      parts.filter(Boolean).join("\n\n"),
      kind,
      faults,
      replay,
      this.runsSoFar(),
      error,
    );
  }
}

function storyOf(timeline: TimelineEntry[]): string {
  const rows = withoutRepeats(timeline);
  const width = Math.max(...rows.map(({ actor }) => actor.length)) + 2;
  const { whole, first, before, after, last } = LINES_KEPT;
  const faults = rows.flatMap(({ fault }, index) => (fault ? index : []));
  const isKept = (index: number): boolean =>
    rows.length <= whole ||
    index < first ||
    index >= rows.length - last ||
    faults.some((at) => index >= at - before && index <= at + after);
  const lines: string[] = [];
  let hidden = 0;
  for (const [index, { atMs, actor, text, fault }] of rows.entries()) {
    if (!isKept(index) && ++hidden) continue;
    if (hidden > 0) lines.push(`… ${plural(hidden, "more line")}`);
    hidden = 0;
    const time = runTime(atMs);
    lines.push(
      printable(`${time.padEnd(8)}${actor.padEnd(width)}${text}${fault ? `  <- FAULT: ${fault}` : ""}`),
    );
  }
  return lines.join("\n");
}
