// What a trace could not see or give, in words. Finding nothing must never pass for proof that there was nothing.
import { grouped, plural } from "../../util/plural";
import { type HistoryStart, MAX_TEXT_LENGTH } from "./history";
import type { TraceGap } from "./schemas";

const UNKNOWN = "A message that was sent before then may have gone without a trace.";

export function startGap({ kind, time }: HistoryStart): TraceGap {
  const at = `${new Date(time).toISOString().slice(0, 19).replace("T", " ")} UTC`;
  const texts = {
    start: `History began when the server or sandbox started, at ${at}. A restart begins it again.`,
    restart: `History began when the server was restarted, at ${at}. ${UNKNOWN}`,
    reset: `History began at the last reset, at ${at}. ${UNKNOWN}`,
    forgotten: `History is full, and has forgotten events from up to ${at}. ${UNKNOWN}`,
  };
  return { kind, text: texts[kind] };
}

export function cutGap(count: number): TraceGap {
  const kept = `History keeps only the first ${grouped(MAX_TEXT_LENGTH)} characters of a text, and attributes up to that size`;
  return {
    kind: "cut",
    text: `${kept}, so the rest of ${plural(count, "longer message")} could not be searched.`,
  };
}

export function limitGap(given: number): TraceGap {
  return { kind: "limit", text: `More messages fit than the newest ${grouped(given)}.` };
}
