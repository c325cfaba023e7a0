// A plan is the faults of one run.
import type { FaultRule } from "../shapes/requests";
import { UsageError } from "../support/errors";
import { type CallName, type Effect, EFFECTS, type PlannedFault } from "./types";

const NO_FAULTS = "none";

export function keyOf({ protocol, operation, queue, call }: CallName): string {
  return [protocol, operation, encodeURIComponent(queue), call].join(":");
}

export function toReplay(plan: PlannedFault[]): string {
  return plan.map((fault) => `${keyOf(fault)}:${fault.effect}`).join(",") || NO_FAULTS;
}

export function fromReplay(replay: string): PlannedFault[] {
  if (replay === NO_FAULTS) return [];
  return replay.split(",").map((part) => {
    const [, protocol, operation, queue, call, effect] =
      /^(\w+):([\w-]+):((?:[^:%]|%[0-7][\dA-F])+):([1-9]\d*):([\w-]+)$/.exec(part.trim()) ?? [];
    if (!protocol || !operation || !queue || !EFFECTS.includes(effect as Effect))
      throw new UsageError(
        `"${part}" is not from a replay string, whose parts are PROTOCOL:OPERATION:QUEUE:CALL:EFFECT.`,
      );
    return {
      protocol,
      operation,
      queue: decodeURIComponent(queue),
      call: Number(call),
      effect: effect as Effect,
    };
  });
}

export function describeFault({ operation, queue, call, effect }: PlannedFault): string {
  const what = {
    "lost-reply": "is carried out, but its reply is lost",
    "failed-call": "fails, and so do all its retries",
    duplicate: "gets messages that are then delivered again",
    reorder: "gets messages out of order",
    "partial-batch": "is answered OK, but its last entry has failed",
  };
  return `${operation} number ${call} on ${queue} ${what[effect]}`;
}

/** The rule that does it to the next call that has a message. `error` is the service's word for a passing failure. */
export function ruleFor(
  { protocol, operation, queue, effect }: PlannedFault,
  error: string | undefined,
): FaultRule {
  const effects: Record<Effect, FaultRule> = {
    "lost-reply": { dropResponse: true, attempts: 1 },
    "failed-call": error ? { error, calls: 1 } : { reset: true, calls: 1 },
    duplicate: { duplicate: true, attempts: 1 },
    reorder: { reorder: true, attempts: 1 },
    "partial-batch": { partial: true, attempts: 1 },
  };
  return { protocol, operation, queue, text: "", ...effects[effect] };
}
