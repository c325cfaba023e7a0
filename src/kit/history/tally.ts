import { TRACE_EVENT_TYPES, type TraceEventType } from "./schemas";
import type { EventCounts } from "../queues/schemas";

type Tally = Partial<Record<TraceEventType, number>>;

export function countsBetween(before: Tally, after: Tally): EventCounts {
  const counts = TRACE_EVENT_TYPES.map((type) => [type, (after[type] ?? 0) - (before[type] ?? 0)]);
  return Object.fromEntries(counts) as EventCounts;
}
