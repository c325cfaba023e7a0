// A plan is the faults of one run. Its replay string names each as PROTOCOL:OPERATION:QUEUE:CALL:EFFECT or step:NAME:CALL:EFFECT.
import { UsageError } from "../../util/errors";
import { EFFECTS } from "./effects";
import { EFFECT_NAMES, type PlannedFault, type PointName } from "./types";

/** After an operation, it names the moment between that call and its reply. */
export const REPLY_SUFFIX = "-reply";
const NO_FAULTS = "none";
const FAULT = /^(?:step:([^:]+)|(\w+):([\w-]+):([^:]+)):([1-9]\d{0,8}):([\w-]+)$/;

export function keyOf({ protocol, operation, queue, step, call }: PointName): string {
  return (
    step === undefined ? [protocol, operation, escaped(queue), call] : ["step", escaped(step), call]
  ).join(":");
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
  const [, step, protocol = "", operation = "", queue, call, word] = FAULT.exec(part.trim()) ?? [];
  const name = unescaped(step ?? queue ?? "");
  const effect = EFFECT_NAMES.find((one) => one === word);
  if (!name || !effect)
    throw new UsageError(
      `"${part}" is not from a replay string, whose parts are PROTOCOL:OPERATION:QUEUE:CALL:EFFECT or step:NAME:CALL:EFFECT.`,
    );
  return {
    effect,
    protocol,
    operation,
    ...(step ? { queue: "", step: name } : { queue: name }),
    call: Number(call),
  };
}

export function describeFault({
  operation,
  queue,
  step,
  call,
  effect,
  worker = "the worker",
}: PlannedFault): string {
  if (operation.endsWith(REPLY_SUFFIX))
    return `${worker} crashes just after ${operation.slice(0, -REPLY_SUFFIX.length)} number ${call} on ${queue}`;
  const point = step === undefined ? `${operation} number ${call} on ${queue}` : `${step} number ${call}`;
  return EFFECTS[effect].describe(point, worker);
}
