// Traces and findings in words, for the command, the explorer and a failed test.
import type { Finding, TimelineEntry, Trace, TraceEvent } from "./schemas";
import { roughDuration } from "../../util/duration";
import { printable, shorten } from "../../util/log";
import { plural } from "../../util/plural";
import { plainTextOf } from "../../util/search";
import { SECOND } from "../../util/units";
import type { Expiries, NextEvent } from "../clock/schemas";

const TEXT_SHOWN = 70;
const QUEUES_NAMED = 5;
/** Of a longer history, the middle is left out. */
const EVENTS_SHOWN = { first: 12, last: 8 };

/** An event's name, and the rest of its line. */
type EventWording = (event: TraceEvent) => [string, string];

export function storyOf(traces: Trace[]): string {
  return describeTraces(traces, (event) => [event.type, detailsOf(event)]);
}

/** Without clients and request numbers, for a server that is gone and has no log to look them up in. */
export function briefStoryOf(traces: Trace[]): string {
  return describeTraces(traces, (event) => {
    const { type, outcome, operation, reason, fault, faultEffect } = event;
    const mark = fault ? `  <- FAULT: ${faultEffect}` : "";
    if (type !== "refused") return [type, `${whatOf(event)}${mark}`.trimStart()];
    const answer = `${operation} was answered ${outcome}.${fault && outcome !== "OK" ? "" : ` ${reason}`}`;
    return [outcome === "OK" ? "no effect" : type, `${answer}${mark}`];
  });
}

function describeTraces(traces: Trace[], wording: EventWording): string {
  return traces.map((trace) => linesOf(trace, wording).map(printable).join("\n")).join("\n\n");
}

/** A duplicate is made by releasing the message within the receive, which no worker did or saw. */
function isMakingOfDuplicate(
  { type, fault, request }: TraceEvent,
  previous: TraceEvent | undefined,
): boolean {
  return (
    type === "released" && Boolean(fault) && previous?.type === "received" && previous.request === request
  );
}

function linesOf({ id, queue, text, copyOf, incomplete, events }: Trace, wording: EventWording): string[] {
  const shown = events.filter((event, index) => !isMakingOfDuplicate(event, events[index - 1]));
  const lines = shown.map((event) => {
    const [name, details] = wording(event);
    return `  ${timeSince(events[0]!, event).padEnd(9)}${name.padEnd(15)}${details}`.trimEnd();
  });
  return [
    `"${shorten(plainTextOf(text), TEXT_SHOWN)}" in ${queue}, id ${id}`,
    ...(copyOf ? [`  A copy of ${copyOf}.`] : []),
    ...(incomplete ? ["  Its earlier events are not known."] : []),
    ...folded(lines, (more) => `  … ${more}`),
  ];
}

/** A long history's events, with one line for all the middle ones. */
export function folded<Line>(lines: Line[], placeholder: (more: string) => Line): Line[] {
  const { first, last } = EVENTS_SHOWN;
  const hidden = lines.length - first - last;
  return hidden > 1 ? lines.toSpliced(first, hidden, placeholder(plural(hidden, "more event"))) : lines;
}

export function timeSince(first: TraceEvent, event: TraceEvent): string {
  const elapsedMs = Date.parse(event.time) - Date.parse(first.time);
  return `+${elapsedMs < SECOND ? "0s" : roughDuration(elapsedMs)}`;
}

export function timeOfDay(time: string): string {
  return time.slice(11, 23);
}

/** All that an event says besides its type and its time. */
export function detailsOf(event: TraceEvent): string {
  const { client, worker, operation, request, fault, faultEffect } = event;
  const by = client
    ? `${operation} from ${worker ?? client}${request ? `, request ${request}` : ""}`
    : operation && "the test kit";
  return [whatOf(event), by && `(${by})`, fault && `FAULT: ${faultEffect}`].filter(Boolean).join(" ");
}

function whatOf({
  type,
  queue,
  from,
  hiddenMs,
  dequeueCount,
  subscriber,
  outcome,
  reason,
}: TraceEvent): string {
  const hiddenFor = hiddenMs ? roughDuration(hiddenMs) : undefined;
  if (type === "sent") return `to ${queue}${hiddenFor ? `, delayed ${hiddenFor}` : ""}`;
  if (type === "received") return `delivery ${dequeueCount}${hiddenFor ? `, leased for ${hiddenFor}` : ""}`;
  if (type === "pushed") return `to ${subscriber}: ${outcome}`;
  if (type === "updated" || type === "released") return hiddenFor ? `hidden for ${hiddenFor}` : "";
  if (type === "lapsed") return "its lease ran out";
  if (type === "refused") return `${outcome === "OK" ? "answered OK, but did nothing" : outcome}. ${reason}`;
  return from ? `from ${from} to ${queue}` : "";
}

export const COUNTED: Partial<Record<Finding["kind"], string>> = {
  "empty-polling": "empty poll",
  "worker-crash": "time",
};

export function describeFindings(findings: Finding[]): string {
  const describe = ({ kind, queue, count, messageIds, workers, advice }: Finding): string[] => [
    `${kind}${queue && ` in ${queue}`}: ${plural(count, COUNTED[kind] ?? "message")}${workers ? `, by ${workers.join(" and ")}` : ""}`,
    `  ${advice}`,
    ...(count > 0 && messageIds.length > 0
      ? [`  ${messageIds.slice(0, 3).join(", ")}${count > 3 ? ", …" : ""}`]
      : []),
  ];
  return findings.map((finding) => describe(finding).map(printable).join("\n")).join("\n\n");
}

export function describeNextEvent({ type, queue, inMs }: NextEvent): string {
  const what = {
    lapsed: `a lease ends in ${queue}`,
    appeared: `a delay ends in ${queue}`,
    expired: `a message expires in ${queue}`,
    task: "a task of the service goes on",
    resumed: "a pause ends",
    timer: "a client's timer is due",
    "fault-ended": "a fault rule ends",
  };
  return `In ${roughDuration(inMs)}, ${what[type]}.`;
}

export function listExpiries({ queues }: Expiries): string {
  const named = queues
    .slice(0, QUEUES_NAMED)
    .map(({ name, count }) => `${count.toLocaleString("en")} in ${name}`);
  const others = queues.length - QUEUES_NAMED;
  return [...named, ...(others > 0 ? [`more in ${plural(others, "other queue")}`] : [])].join(", ");
}

/** Such as "+30s", for a line of an explored run. */
export function runTime(atMs: number): string {
  return `+${atMs < SECOND ? "0s" : roughDuration(atMs)}`;
}

/** An SDK's retries and a heartbeat each take one line. */
export function withoutRepeats(timeline: TimelineEntry[]): TimelineEntry[] {
  const groups: { entry: TimelineEntry; count: number }[] = [];
  for (const entry of timeline) {
    const last = groups.at(-1);
    if (
      last?.entry.actor === entry.actor &&
      last.entry.text === entry.text &&
      last.entry.fault === entry.fault
    )
      last.count++;
    else groups.push({ entry, count: 1 });
  }
  return groups.map(({ entry, count }) =>
    count > 1 ? { ...entry, text: `${entry.text} (${count} times)` } : entry,
  );
}
