// Why workers have not settled, in words.
import type { Queue } from "../../engine/queue";
import { roughDuration } from "../../util/duration";
import { printable } from "../../util/log";
import { plural } from "../../util/plural";
import { realNow } from "../../util/real-time";
import type { ConsumerActivity } from "./consumer-activity";
import type { WorkerPool } from "./pool";

export const NO_WORKER_CALLS =
  "No worker has made a queue call. Each must make its clients from the settings that it is given, " +
  "such as the worker's own connection string, and not from the emulator's or the environment's.";

export function describeWait(pool: WorkerPool, consumers: ConsumerActivity): string {
  const left = describeLeftovers(pool.hasBeenUsed ? [...pool.queuesRead] : [...consumers.byQueue.keys()]);
  if (!pool.hasBeenUsed) return consumers.byQueue.size > 0 ? left : "Nobody has polled any queue.";
  if (!pool.calls.hasSeenCall) return NO_WORKER_CALLS;
  const worker = pool.scheduler.wait?.worker;
  if (!worker) return left;
  const { name, last, runningSteps, hasCalled } = worker;
  const since = roughDuration(realNow() - last.realTime);
  const state = !hasCalled
    ? "has made no call and no step"
    : runningSteps > 0
      ? `is in a step, and was last heard of ${since} ago, at ${last.name}`
      : `has been silent for ${since}, since ${last.name}`;
  return printable(`${name} ${state}. It may be slow or stuck: we cannot tell which. ${left}`.trim());
}

export function describeLeftovers(queues: Queue[]): string {
  const sentences = queues.flatMap((queue) => {
    const { ready, delayed, leased } = queue.counts();
    const total = ready + delayed + leased;
    const states = Object.entries({ ready, delayed, leased }).flatMap(([state, count]) =>
      count > 0 ? `${count} ${state}` : [],
    );
    return total > 0 ? `"${queue.name}" holds ${plural(total, "message")}: ${states.join(", ")}.` : [];
  });
  return printable(sentences.join(" "));
}
