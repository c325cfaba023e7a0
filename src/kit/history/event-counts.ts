import { COUNTED_EVENT_TYPES, type EventCounts } from "./schemas";

export function countsBetween(before: Partial<EventCounts>, after: Partial<EventCounts>): EventCounts {
  const counts = COUNTED_EVENT_TYPES.map((type) => [type, (after[type] ?? 0) - (before[type] ?? 0)]);
  return Object.fromEntries(counts) as EventCounts;
}
