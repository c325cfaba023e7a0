// What helps a person to decide: how a queue is set up, what a step of the clock would cost, what an error is.
import type { Queue } from "../../engine/queue";
import { readDuration } from "../../shapes/checks";
import type { DurationText, Expiries, QueueSettings } from "../shapes";
import { findQueue, type QueueInput, type Scope } from "./scope";

export function getQueueSettings(scope: Scope, input: QueueInput): QueueSettings {
  const { account, queue } = findQueue(scope, input);
  const { deadLetterQueue, policy } = queue;
  const linkTo = ({ name, region }: Queue, source: Queue): QueueSettings["deadLetterSources"][0] => ({
    name,
    region,
    maxReceives: source.policy.deadLetter!.maxReceives,
  });
  return {
    settings: { ...account.dialect.describeQueue(queue) },
    deadLetterQueue: deadLetterQueue && linkTo(deadLetterQueue, queue),
    deadLetterSources: [...account.queues.list()]
      .filter((other) => other.deadLetterQueue === queue)
      .map((source) => linkTo(source, source)),
    retentionMs: Number.isFinite(policy.retentionMs) ? policy.retentionMs : undefined,
    pausedUntil: queue.isPaused
      ? new Date(scope.realm.engine.clock.toCalendar(policy.pausedUntil!)).toISOString()
      : undefined,
  };
}

/** Without a duration, the step is to the next event. */
export function getExpiries({ realm: { engine } }: Scope, input: { duration?: DurationText }): Expiries {
  const durationMs = readDuration(input.duration, "duration");
  const until = durationMs === undefined ? (engine.nextEvent()?.time ?? 0) : engine.clock.now() + durationMs;
  const queues = engine
    .allQueues()
    .map((queue) => ({ name: queue.name, count: countExpiring(queue, until) }))
    .filter(({ count }) => count > 0);
  return { total: queues.reduce((total, { count }) => total + count, 0), queues };
}

export function listErrors({ served }: Scope): { protocol: string; code: string; status: number }[] {
  return served.flatMap(({ protocol, dialect }) =>
    Object.entries(dialect.errors).map(([code, [status]]) => ({ protocol: protocol.name, code, status })),
  );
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
