import { TRACE_EVENT_TYPES, type TraceEventType, type EventCounts } from "./schemas";

type CountsByType = Partial<Record<TraceEventType, number>>;

export function countsBetween(before: CountsByType, after: CountsByType): EventCounts {
  const counts = TRACE_EVENT_TYPES.map((type) => [type, (after[type] ?? 0) - (before[type] ?? 0)]);
  return Object.fromEntries(counts) as EventCounts;
}
