import type { InputOf } from "../../api/operations";
import { describeEffect, describeExtent } from "../../kit/faults/wording";
import type { ClockInfo, Expiries } from "../../kit/clock/schemas";
import { describeNextEvent, listExpiries } from "../../kit/history/wording";
import type { FaultInfo, FaultRule } from "../../kit/faults/schemas";
import { describeShift } from "../../util/duration";
import { printable } from "../../util/log";
import { plural } from "../../util/plural";
import { table } from "../output";
import type { Session } from "./session";

export function showClock({ show }: Session, info: ClockInfo & { expired?: Expiries }): void {
  const { expired } = info;
  const loss = expired?.total
    ? `\n${plural(expired.total, "message")} expired: ${printable(listExpiries(expired))}.`
    : "";
  show(info, () => `${info.now} (${describeShift(info) ?? "real time"})${loss}`);
}

export async function runClock({ transport, show }: Session, input: InputOf<"runClock">): Promise<void> {
  const counts = await transport.call("runClock", input);
  const happened = Object.entries(counts).flatMap(([type, count]) => (count > 0 ? `${count} ${type}` : []));
  show(counts, () => `In ${input.duration}: ${happened.join(", ") || "nothing happened"}.`);
}

export async function showNextEvent({ emulator, show }: Session): Promise<void> {
  const next = await emulator.clock.next();
  show(next ?? null, () => (next ? printable(describeNextEvent(next)) : "Nothing is due."));
}

export async function listFaults({ emulator, show }: Session): Promise<void> {
  const faults = await emulator.faults.list();
  show(faults, () => (faults.length > 0 ? faultTable(faults) : "No fault rules."));
}

export async function addFault({ emulator, location, show }: Session, rule: FaultRule): Promise<void> {
  const fault = await emulator.faults.add({ ...rule, ...location });
  show(fault, () => faultTable([fault]));
}

export async function removeFaults({ emulator, show }: Session, id: string | undefined): Promise<void> {
  await (id === undefined ? emulator.faults.clear() : emulator.faults.remove(id));
  show({}, () => (id === undefined ? "Removed all fault rules." : `Removed fault rule ${id}.`));
}

export async function reset({ emulator, show }: Session): Promise<void> {
  await emulator.reset();
  show({}, () => "Removed all queues, fault rules and logs, and set the clock right.");
}

function faultTable(faults: FaultInfo[]): string {
  const rows = faults.map((fault) => [
    fault.id,
    fault.operation ?? "any",
    fault.queue ?? "any",
    describeEffect(fault),
    describeExtent(fault),
    fault.hits,
  ]);
  return table(["ID", "OPERATION", "QUEUE", "EFFECT", "FOR", "HITS"], rows);
}
