// A plan is the faults of one run.
import { UsageError } from "../../util/errors";
import { EFFECT_NAMES, EFFECTS } from "./effects";
import type { CallName, PlannedFault } from "./types";

const NO_FAULTS = "none";

export function keyOf({ protocol, operation, queue, call }: CallName): string {
  return [protocol, operation, escaped(queue), call].join(":");
}

/** So that a replay string needs no quotes in a shell. */
function escaped(name: string): string {
  const asHex = (character: string): string => Buffer.from(character).toString("hex").toUpperCase();
  return name.replace(/[^\w.-]/gu, (character) => asHex(character).replace(/../g, "%$&"));
}

function unescaped(text: string): string | undefined {
  try {
    return decodeURIComponent(text);
  } catch {
    return undefined;
  }
}

export function toReplay(plan: PlannedFault[]): string {
  return plan.map((fault) => `${keyOf(fault)}:${fault.effect}`).join(",") || NO_FAULTS;
}

export function fromReplay(replay: string): PlannedFault[] {
  if (replay.trim() === NO_FAULTS) return [];
  const plan = replay.split(",").map(readFault);
  if (new Set(plan.map(keyOf)).size < plan.length)
    throw new UsageError("This replay string names a call twice, and a call takes only one fault.");
  return plan;
}

function readFault(part: string): PlannedFault {
  const [, protocol, operation, name = "", call, word] =
    /^(\w+):([\w-]+):([^:]+):([1-9]\d{0,8}):([\w-]+)$/.exec(part.trim()) ?? [];
  const queue = unescaped(name);
  const effect = EFFECT_NAMES.find((one) => one === word);
  if (!protocol || !operation || !queue || !effect)
    throw new UsageError(
      `"${part}" is not from a replay string, whose parts are PROTOCOL:OPERATION:QUEUE:CALL:EFFECT.`,
    );
  return { effect, protocol, operation, queue, call: Number(call) };
}

export function describeFault({ operation, queue, call, effect }: PlannedFault): string {
  return `${operation} number ${call} on ${queue} ${EFFECTS[effect].words}`;
}
