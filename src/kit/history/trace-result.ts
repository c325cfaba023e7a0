// One message's history, as the control API gives it.
import type { Clock } from "../../engine/clock";
import { detach } from "../../util/log";
import { type Labels, labelsOf } from "../queues/match";
import { adapterOf, type Scope } from "../scope";
import type { MessageHistory } from "./by-message";
import { MAX_TEXT_LENGTH, ownerOf, type RecordedEvent } from "./history";
import type { Trace, TraceEvent } from "./schemas";
import { REMOVALS } from "./wording";

type Content = Labels & Pick<Trace, "text" | "truncated">;

export function keptOf({ text = "", binary, group, attributes }: Labels & { text?: string }): Content {
  const truncated = text.length > MAX_TEXT_LENGTH || undefined;
  return {
    text: truncated ? detach(text.slice(0, MAX_TEXT_LENGTH)) : text,
    truncated,
    binary,
    group,
    attributes,
  };
}

/** Undefined for an event that did not give the text. */
export function contentIn(scope: Scope, entry: RecordedEvent | undefined): Content | undefined {
  if (entry?.text === undefined) return undefined;
  const { text, details, queueRef } = entry;
  const adapter = details && adapterOf(scope, ownerOf(queueRef).protocol);
  const properties: unknown = details?.properties && JSON.parse(details.properties);
  return keptOf({ text, ...labelsOf(adapter, details?.group, properties) });
}

export function isCut({ text = "", details }: RecordedEvent): boolean {
  return text.length > MAX_TEXT_LENGTH || details?.lacksProperties === true;
}

export function traceOf(
  { id, queueRef, entries, copyOf }: MessageHistory,
  content: Content | undefined,
  clock: Clock,
): Trace {
  return {
    id,
    ...ownerOf(queueRef),
    region: queueRef.region,
    queue: queueRef.name,
    queueDeleted: queueRef.isDeleted,
    ...(content ?? { text: "", textUnknown: true }),
    copyOf: copyOf?.id,
    incomplete: entries[0]?.type !== "sent" || undefined,
    events: entries.map((entry) => eventOf(entry, clock)),
  };
}

function eventOf(
  { type, time, queueRef, cause, dequeueCount, hiddenMs, details }: RecordedEvent,
  clock: Clock,
): TraceEvent {
  const hides = type === "sent" || type === "received" || type === "updated" || type === "released";
  return {
    type,
    time: new Date(clock.toCalendar(time)).toISOString(),
    queue: queueRef.name,
    client: cause?.client || undefined,
    worker: cause?.worker,
    operation: cause?.operation,
    request: cause?.request,
    fault: cause?.fault?.id,
    faultEffect: cause?.fault?.effect,
    dequeueCount: dequeueCount || undefined,
    hiddenMs: (hides && hiddenMs) || undefined,
    from: details?.from?.name,
    previousId: details?.previousId,
    subscriber: details?.push?.subscriber,
    outcome: (details?.refusal ?? details?.push)?.outcome,
    reason: details?.removal ? REMOVALS[details.removal] : details?.refusal?.reason,
  };
}
