// What helps a person to decide: how a queue is set up, and what an error is.
import type { Queue } from "../../engine/queue";
import type { QueueSettings } from "./schemas";
import { findQueue, type QueueInput, type Scope } from "../scope";

export function getQueueSettings(scope: Scope, input: QueueInput): QueueSettings {
  const { account, queue } = findQueue(scope, input);
  const { deadLetterQueue, policy } = queue;
  const linkTo = ({ name, region }: Queue, source: Queue): QueueSettings["deadLetterSources"][0] => ({
    name,
    region,
    maxReceives: source.policy.deadLetter!.maxReceives,
  });
  return {
    settings: { ...account.adapter.describeQueue(queue) },
    deadLetterQueue: deadLetterQueue && linkTo(deadLetterQueue, queue),
    deadLetterSources: [...account.queues.list()]
      .filter((other) => other.deadLetterQueue === queue)
      .map((source) => linkTo(source, source)),
    retentionMs: Number.isFinite(policy.retentionMs) ? policy.retentionMs : undefined,
    pausedUntil: queue.isPaused
      ? new Date(scope.sandbox.engine.clock.toCalendar(policy.pausedUntil!)).toISOString()
      : undefined,
  };
}

export function listErrors({ served }: Scope): { protocol: string; code: string; status: number }[] {
  return served.flatMap(({ protocol, adapter }) =>
    Object.entries(adapter.errors).map(([code, [status]]) => ({ protocol: protocol.name, code, status })),
  );
}
