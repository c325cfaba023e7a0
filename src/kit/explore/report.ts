import { briefStoryOf } from "../history/wording";
import type { Trace } from "../history/schemas";
import { messageOf } from "../../util/errors";
import { printable } from "../../util/log";
import { plural } from "../../util/plural";
import { describeFault, toReplay } from "./plans";
import type { Run } from "./run";
import { ExploreError } from "./types";

const MESSAGES_SHOWN = 5;

const indented = (text: string): string => text.replace(/^(?=.)/gm, "  ");

/** `headline` says what is wrong, and the rest of the message shows it. */
export async function reportOf(
  kind: ExploreError["kind"],
  headline: string,
  run: Run,
  runs: number,
): Promise<ExploreError> {
  const { plan, ending, error } = run;
  const replay = toReplay(plan);
  const faults = plan.map((fault, index) => printable(`  ${index + 1}. ${describeFault(fault)}.`));
  const traces = involved(await run.traces());
  const others = traces.length - MESSAGES_SHOWN;
  const story =
    briefStoryOf(traces.slice(0, MESSAGES_SHOWN)) +
    (others > 0 ? `\n\nand ${plural(others, "more message")}` : "");
  const parts = [
    [headline, ...faults].join("\n"),
    ending === "failed" && `Its error:\n${indented(messageOf(error).trim())}`,
    story && `The messages:\n${indented(story)}`,
    `Replay: ${replay}`,
  ];
  return new ExploreError(parts.filter(Boolean).join("\n\n"), kind, plan, replay, runs, error);
}

/** Those that a fault touched, with their originals, copies and twins; or if there are none, all. */
function involved(traces: Trace[]): Trace[] {
  const struck = traces.filter(({ events }) => events.some(({ fault }) => fault));
  const isRelated = ({ id, text, copyOf }: Trace): boolean =>
    struck.some((one) => one.text === text || one.id === copyOf || one.copyOf === id);
  return struck.length > 0 ? traces.filter(isRelated) : traces;
}
