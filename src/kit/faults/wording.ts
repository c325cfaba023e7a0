// A fault rule in words, for the command and the dashboard.
import { plural } from "../../util/plural";
import type { FaultInfo, FaultRule } from "./schemas";

export function describeEffect({
  latency,
  error,
  reset,
  dropResponse,
  duplicate,
  reorder,
  partial,
}: FaultRule): string {
  const parts = [
    latency && `wait ${latency}`,
    error,
    reset && "reset",
    dropResponse && "drop the response",
    duplicate && "deliver twice",
    reorder && "reorder",
    partial && "fail part of the batch",
  ];
  return parts.filter(Boolean).join(", ");
}

export function describeExtent({
  text,
  after,
  during,
  attempts,
  calls,
  probability,
  active,
}: FaultInfo): string {
  const parts = [
    text && `messages with "${text}"`,
    after && `after the first ${after}`,
    during && `${during} from ${after === undefined ? "when it was added" : "its first hit"}`,
    attempts && plural(attempts, "attempt"),
    calls && plural(calls, "call"),
    probability !== undefined && `${+(probability * 100).toFixed(2)}% of requests`,
    !active && "used up",
  ];
  return parts.filter(Boolean).join(", ") || "every request";
}
