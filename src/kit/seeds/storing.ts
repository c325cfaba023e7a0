// Stores all of a set of changes or none, even if the process is killed, while other requests are still served.
import type { PendingItem } from "../../engine/pending-work";
import { MemoryReservation } from "../../engine/budget";
import type { Engine } from "../../engine/engine";
import { OVERDRAFT_TO_LOAD } from "../../engine/usage";
import { PROTOCOLS } from "../../protocols/parts";
import { inSlices, UNITS_PER_SLICE, UNITS_PER_WRITE } from "../../util/slices";
import { interruptionOf, type Scope } from "../scope";
import { additionsOf, type QueueChange, makeChange, type ChangeBatch, sliceChanges } from "./changes";

/** Recording work as pending writes it twice, which is not worth it for so little. */
const MAX_SLICES_IN_ONE_STEP = UNITS_PER_SLICE / UNITS_PER_WRITE;

/**
 * Resolves with the number of messages stored. Meanwhile other requests may see a part of a large job.
 * `lastCheck` runs in the step of the first change, and may still refuse all.
 * It uses up the drafts of a large job, so that each can be freed as soon as its message is stored.
 */
export async function storeChanges(
  scope: Scope,
  changes: QueueChange[],
  lastCheck?: () => void,
): Promise<number> {
  const { engine } = scope.sandbox;
  const slices = await inSlices(sliceChanges(engine, changes));
  if (slices.length <= MAX_SLICES_IN_ONE_STEP) {
    lastCheck?.();
    return storeInOneStep(scope, changes);
  }
  for (const { drafts } of changes) drafts.length = 0;
  const room = new MemoryReservation(engine.usage.budget.stored);
  room.take(slices.reduce((bytes, { costBytes }) => bytes + costBytes, 0));
  try {
    const items = await addToPendingWork(scope, slices.splice(0));
    scope.isRecorded = true;
    const rest = engine.restsBetweenSlices();
    let stored = 0;
    for (let check = lastCheck; items.length > 0; check = undefined) {
      await rest();
      if (!engine.pendingWork.has(items[0]!)) throw interruptionOf(scope.sandbox);
      if (check) abandonUnless(check, engine, items);
      const item = items.shift()!;
      const slice = item.work as ChangeBatch;
      room.add(-slice.costBytes);
      engine.pendingWork.remove(item);
      stored += engine.usage.withRoomGranted(() => makeChanges(scope, slice.changes));
    }
    return stored;
  } finally {
    room.release();
  }
}

export function storeInOneStep(scope: Scope, changes: QueueChange[]): number {
  requireNoReset(scope);
  return scope.sandbox.engine.usage.allOrNothing(additionsOf(changes), () => makeChanges(scope, changes));
}

/** Does what a kill or a failed write has left of earlier jobs, for protocols that are off now too. */
export async function finishJobs(engine: Engine, items: PendingItem[]): Promise<void> {
  const loading = PROTOCOLS.map(
    async (protocol) => [protocol.name, await protocol.loadKitAdapter()] as const,
  );
  const adapters = new Map(await Promise.all(loading));
  for (const item of items) {
    if (!engine.pendingWork.has(item)) return;
    const { changes, costBytes } = item.work as ChangeBatch;
    engine.usage.requireRoom(costBytes, OVERDRAFT_TO_LOAD);
    engine.pendingWork.remove(item);
    engine.usage.withRoomGranted(() => {
      for (const change of changes) makeChange(engine, adapters.get(change.protocol)!, change);
    });
    await engine.written();
  }
}

async function addToPendingWork(scope: Scope, slices: ChangeBatch[]): Promise<PendingItem[]> {
  const { engine } = scope.sandbox;
  const serials = slices.map(() => engine.usage.nextSerial());
  const items = slices.map((work, index) => ({ serial: serials[index]!, lastSerial: serials.at(-1)!, work }));
  for (const item of items) {
    requireNoReset(scope);
    engine.pendingWork.add(item);
    await engine.written();
  }
  return items;
}

function abandonUnless(check: () => void, { pendingWork }: Engine, items: PendingItem[]): void {
  try {
    check();
  } catch (error) {
    for (const item of items) pendingWork.remove(item);
    throw error;
  }
}

function makeChanges({ sandbox: { engine }, context, enabled }: Scope, changes: QueueChange[]): number {
  const adapters = new Map(enabled.map(({ protocol, adapter }) => [protocol.name, adapter]));
  const make = (change: QueueChange): number => makeChange(engine, adapters.get(change.protocol)!, change);
  return context.act(() => changes.reduce((stored, change) => stored + make(change), 0));
}

/** What one test began must not land in the next test's queues. */
function requireNoReset({ sandbox, context }: Scope): void {
  if (sandbox.engine.failure) throw sandbox.engine.failure;
  if (sandbox.resets !== context.resetsAtStart) throw interruptionOf(sandbox);
}
