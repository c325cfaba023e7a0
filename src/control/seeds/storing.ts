// Makes changes all or none, even across a kill, without holding other requests up.
import type { AgendaItem } from "../../engine/agenda";
import { Hold } from "../../engine/budget";
import type { Engine } from "../../engine/engine";
import { LEEWAY_TO_LOAD } from "../../engine/ledger";
import { PROTOCOLS } from "../../protocols/parts";
import { inTurns, UNITS_PER_SLICE, UNITS_PER_WRITE } from "../../support/pace";
import { interruptionOf, type Scope } from "../operations/scope";
import { additionsOf, type Change, makeChange, type Slice, sliceChanges } from "./changes";

/** The agenda doubles what is written, which is not worth it for so little. */
const MAX_SLICES_IN_ONE_STEP = UNITS_PER_SLICE / UNITS_PER_WRITE;

/**
 * Resolves with the number of messages stored. Meanwhile other requests may see a part of a large job.
 * `lastCheck` runs in the step of the first change, and may still refuse all.
 */
export async function storeChanges(scope: Scope, changes: Change[], lastCheck?: () => void): Promise<number> {
  const { engine } = scope.realm;
  const slices = await inTurns(sliceChanges(engine, changes));
  if (slices.length <= MAX_SLICES_IN_ONE_STEP) {
    lastCheck?.();
    return storeInOneStep(scope, changes);
  }
  const room = new Hold(engine.ledger.budget.stored);
  room.take(slices.reduce((bytes, { costBytes }) => bytes + costBytes, 0));
  try {
    const items = await putOnAgenda(scope, slices);
    scope.isOnAgenda = true;
    const rest = engine.restsBetweenSlices();
    let stored = 0;
    for (const item of items) {
      await rest();
      if (!engine.agenda.has(item)) throw interruptionOf(scope.realm);
      if (item === items[0] && lastCheck) abandonUnless(lastCheck, engine, items);
      const slice = item.work as Slice;
      room.add(-slice.costBytes);
      engine.agenda.remove(item);
      stored += engine.ledger.withRoomGranted(() => makeChanges(scope, slice.changes));
    }
    return stored;
  } finally {
    room.release();
  }
}

export function storeInOneStep(scope: Scope, changes: Change[]): number {
  requireSameRealm(scope);
  return scope.realm.engine.ledger.allOrNothing(additionsOf(changes), () => makeChanges(scope, changes));
}

/** Does what a kill or a failed write has left of earlier jobs, for protocols that are off now too. */
export async function finishJobs(engine: Engine, items: AgendaItem[]): Promise<void> {
  const loading = PROTOCOLS.map(async (protocol) => [protocol.name, await protocol.loadDialect()] as const);
  const dialects = new Map(await Promise.all(loading));
  for (const item of items) {
    if (!engine.agenda.has(item)) return;
    const { changes, costBytes } = item.work as Slice;
    engine.ledger.requireRoom(costBytes, LEEWAY_TO_LOAD);
    engine.agenda.remove(item);
    engine.ledger.withRoomGranted(() => {
      for (const change of changes) makeChange(engine, dialects.get(change.protocol)!, change);
    });
    await engine.written();
  }
}

async function putOnAgenda(scope: Scope, slices: Slice[]): Promise<AgendaItem[]> {
  const { engine } = scope.realm;
  const serials = slices.map(() => engine.ledger.nextSerial());
  const items = slices.map((work, index) => ({ serial: serials[index]!, lastSerial: serials.at(-1)!, work }));
  for (const item of items) {
    requireSameRealm(scope);
    engine.agenda.add(item);
    await engine.written();
  }
  return items;
}

function abandonUnless(check: () => void, { agenda }: Engine, items: AgendaItem[]): void {
  try {
    check();
  } catch (error) {
    for (const item of items) agenda.remove(item);
    throw error;
  }
}

function makeChanges({ realm, passage, served }: Scope, changes: Change[]): number {
  const make = (change: Change): number =>
    makeChange(
      realm.engine,
      served.find(({ protocol }) => protocol.name === change.protocol)!.dialect,
      change,
    );
  return passage.act(() => changes.reduce((stored, change) => stored + make(change), 0));
}

/** What one test began must not land in the next test's queues. */
function requireSameRealm({ realm, passage }: Scope): void {
  if (realm.engine.failure) throw realm.engine.failure;
  if (realm.resets !== passage.resetsAtStart) throw interruptionOf(realm);
}
