// The messages that a move of the clock expires.
import type { Engine } from "../../engine/engine";
import type { Queue } from "../../engine/queue";
import { readDuration } from "../../util/schema/checks";
import { ControlError } from "../../util/control-error";
import { plural } from "../../util/plural";
import type { DurationText, Expiries } from "./schemas";
import { listExpiries } from "../history/wording";
import type { Scope } from "../scope";

/** Without a duration, the step is to the next event. */
export function getExpiries({ sandbox: { engine } }: Scope, input: { duration?: DurationText }): Expiries {
  const durationMs = readDuration(input.duration, "duration");
  const until = durationMs === undefined ? (engine.nextEvent()?.time ?? 0) : engine.clock.now() + durationMs;
  return expiringUntil(engine, until);
}

export function refuseToExpireStored(engine: Engine, durationMs: number): void {
  if (engine.store.inMemory) return;
  const due = expiringUntil(engine, engine.clock.now() + durationMs);
  if (due.total === 0) return;
  const loss = `${plural(due.total, "message")} on disk: ${listExpiries(due)}`;
  throw new ControlError("WouldExpire", `This would expire ${loss}.`);
}

export async function expiredDuring(engine: Engine, move: () => Promise<unknown>): Promise<Expiries> {
  const counts = new Map<Queue, number>();
  const stopListening = engine.events.listen(({ type, queue }) => {
    if (type === "expired") counts.set(queue, (counts.get(queue) ?? 0) + 1);
  });
  await move()
    .then(() => engine.written())
    .finally(stopListening);
  return toExpiries([...counts]);
}

function expiringUntil(engine: Engine, until: number): Expiries {
  return toExpiries(engine.allQueues().map((queue) => [queue, countExpiring(queue, until)]));
}

function toExpiries(counts: [Queue, number][]): Expiries {
  const queues = counts.flatMap(([{ name }, count]) => (count > 0 ? { name, count } : []));
  return { total: queues.reduce((total, { count }) => total + count, 0), queues };
}

function countExpiring(queue: Queue, until: number): number {
  const { index } = queue.contents;
  const first = index.nextToExpire();
  // Most steps expire nothing, and then no queue is gone through.
  if (!first || queue.expiryOf(first) > until) return 0;
  let count = 0;
  for (const message of index.all()) if (queue.expiryOf(message) <= until) count++;
  return count;
}
