// Traces and findings in words, for the command, the explorer and a failed test.
import type { EventCounts, Finding, TimelineEntry, Trace, TraceEvent, TraceGap } from "./schemas";
import { looksLikeJson, plainTextOf } from "../../util/decoding";
import { roughDuration } from "../../util/duration";
import { printable, shorten } from "../../util/log";
import { grouped, plural } from "../../util/plural";
import { SECOND } from "../../util/units";
import type { Expiries, NextEvent } from "../clock/schemas";

const TEXT_SHOWN = 70;
const QUEUES_NAMED = 5;
/** Of a longer history, the middle is left out. */
const EVENTS_SHOWN = { first: 12, last: 8 };

/** The events after which a message is gone. */
export const ENDINGS: TraceEvent["type"][] = ["deleted", "expired", "cleared", "given-up"];

export const NOTHING_FOUND = "Nothing in the queues or the history has this id or text.";

/** Why a message went, where no request named it. */
export const REMOVALS = {
  delivered: "Its push had succeeded.",
  "given-up": "Its push had used up its tries.",
  duplicate: "A worker had deleted it before, and its extra delivery was over.",
  "queue-deleted": "Its queue was deleted.",
};

/** A push has no client. It is logged under the name of its operation. */
export function isServiceWork({ client, operation }: { client?: string; operation?: string }): boolean {
  return Boolean(client) && client === operation?.toLowerCase();
}

/** A message's text within a line. JSON has its own quotes and brackets. */
export function quotation(text: string, isCutShort: boolean | undefined, maxLength: number): string {
  const plain = plainTextOf(text, isCutShort);
  return looksLikeJson(plain) ? shorten(plain, maxLength) : `"${shorten(plain, maxLength)}"`;
}

/** With `isInFull`, each also has all that is known of its text. */
export function storyOf(traces: Trace[], isInFull = false): string {
  return traces
    .map((trace) => [...linesOf(trace), ...(isInFull ? contentOf(trace) : [])].map(printable).join("\n"))
    .join("\n\n");
}

export function describeCut(trace: Trace): string {
  const rest = isGone(trace) ? "The rest is gone" : "The message in its queue has the rest";
  return `History keeps only the first ${grouped(trace.text.length)} characters of a text. ${rest}.`;
}

export function isGone({ events }: Trace): boolean {
  return events.some(({ type }) => ENDINGS.includes(type));
}

/** That history began at a start or a reset matters only when nothing was found. */
export function notableGaps(gaps: TraceGap[], hasFound: boolean): TraceGap[] {
  return gaps.filter(({ kind }) => !hasFound || (kind !== "start" && kind !== "reset"));
}

function contentOf(trace: Trace): string[] {
  const { text, binary, truncated, textUnknown, group, attributes = {} } = trace;
  if (textUnknown) return [];
  const plain = binary ? text : plainTextOf(text, truncated);
  const form = binary ? "Bytes, in base64" : plain === text ? "Text" : "Text, decoded from base64";
  return [
    ...(group === undefined ? [] : [`  Group: ${group}`]),
    ...Object.entries(attributes).map(
      ([name, { DataType, StringValue, BinaryValue }]) =>
        `  ${name} (${DataType}): ${StringValue ?? BinaryValue}`,
    ),
    `  ${form}:`,
    ...plain.split(/\r?\n/).map((line) => `    ${line}`),
    ...(truncated ? [`  ${describeCut(trace)}`] : []),
  ];
}

/** A duplicate is made by releasing the message within the receive, which no worker did or saw. */
export function isMakingOfDuplicate(
  { type, fault, request }: TraceEvent,
  previous: TraceEvent | undefined,
): boolean {
  return (
    type === "released" && Boolean(fault) && previous?.type === "received" && previous.request === request
  );
}

function linesOf(trace: Trace): string[] {
  const { id, queue, queueDeleted, text, binary, truncated, textUnknown, copyOf, incomplete, events } = trace;
  const shown = events.filter((event, index) => !isMakingOfDuplicate(event, events[index - 1]));
  const lines = shown.map((event) =>
    `  ${timeSince(events[0]!, event).padEnd(9)}${event.type.padEnd(15)}${detailsOf(event)}`.trimEnd(),
  );
  const name = binary ? "A binary message" : quotation(text, truncated, TEXT_SHOWN);
  return [
    `${textUnknown ? "A message whose text is not known" : name} in ${queue}${queueDeleted ? " (since deleted)" : ""}, id ${id}`,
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
  const who = isServiceWork(event) ? "the service" : `${operation} from ${worker ?? client}`;
  const by = client ? `${who}${request ? `, request ${request}` : ""}` : operation && "the test kit";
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
  if (type === "set-aside") return "its stored text is damaged, so it is not delivered";
  return from ? `from ${from} to ${queue}` : (reason ?? "");
}

export const COUNTED: Partial<Record<Finding["kind"], string>> = {
  "empty-polling": "empty poll",
  "worker-crash": "time",
};

export function describeFindings(findings: Finding[]): string {
  const describe = ({ kind, count, messageIds, workers, advice, ...place }: Finding): string[] => [
    `${kind}${placeOf(place)}: ${plural(count, COUNTED[kind] ?? "message")}${workers ? `, by ${workers.join(" and ")}` : ""}`,
    `  ${advice}`,
    ...(count > 0 && messageIds.length > 0
      ? [`  ${messageIds.slice(0, 3).join(", ")}${count > 3 ? ", …" : ""}`]
      : []),
  ];
  return findings.map((finding) => describe(finding).map(printable).join("\n")).join("\n\n");
}

function placeOf({ queue, protocol, account, region, queueDeleted }: Partial<Finding>): string {
  const notes = [protocol, account, region, queueDeleted && "since deleted"].filter(Boolean);
  return queue ? ` in ${queue}${notes.length > 0 ? ` (${notes.join(", ")})` : ""}` : "";
}

const COUNT_WORDING: Partial<Record<keyof EventCounts, (count: number) => string>> = {
  "given-up": (count) => `${grouped(count)} given up`,
  "set-aside": (count) => `${grouped(count)} set aside`,
  appeared: (count) => `${grouped(count)} became ready`,
  resumed: (count) => `${plural(count, "pause")} ended`,
  "fault-ended": (count) => `${plural(count, "fault rule")} ended`,
  timer: (count) => `${plural(count, "timer")} fired`,
  task: (count) => `a task of the service took ${plural(count, "step")}`,
};

/** What a run of the clock did. A task's steps are told only if they left no event of their own. */
export function describeCounts(counts: EventCounts): string {
  const types = (Object.keys(counts) as (keyof EventCounts)[]).filter((type) => counts[type] > 0);
  const parts = types
    .filter((type) => type !== "task" || types.length === 1)
    .map((type) => COUNT_WORDING[type]?.(counts[type]) ?? `${grouped(counts[type])} ${type}`);
  return parts.join(", ") || "nothing happened";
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
