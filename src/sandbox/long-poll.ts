import type { Queue } from "../engine/queue";
import { deferred } from "../util/deferred";
import { clearTimeout, setTimeout } from "../util/real-time";
import type { RequestContext } from "./request-context";

/**
 * Runs `attempt` now, and again whenever one of `queues` may have something, until it gives a result or throws.
 * It gives up when the client leaves, or when `waitMs` has passed in real time or in message time.
 */
export function longPoll<Result>(
  context: RequestContext,
  queues: Pick<Queue, "waiters" | "serveWaiters" | "policy">[],
  waitMs: number,
  attempt: () => Result | undefined,
): Result | undefined | Promise<Result | undefined> {
  const { sandbox, connection } = context;
  const { engine } = sandbox;
  const serveWaiters = (): void => queues.forEach((queue) => queue.serveWaiters());
  if (waitMs > 0 && connection.isGone) return undefined;
  // Those who came earlier go first.
  serveWaiters();
  const atOnce = attempt();
  if (atOnce !== undefined || waitMs === 0 || !context.mayWait) return atOnce;

  const { promise, resolve, reject } = deferred<Result | undefined>();
  const finish = (settle: () => void): true => {
    for (const undo of undos.splice(0)) undo();
    settle();
    return true;
  };
  const giveUp = (): true => finish(() => resolve(undefined));
  const timeUp = (): void => {
    // A jump of the clock may have passed the deadline and revealed a message at once.
    serveWaiters();
    giveUp();
  };
  const waiter = (): boolean => {
    try {
      if (connection.isGone) return giveUp();
      if (engine.failure) throw engine.failure;
      const result = context.act(attempt);
      return result !== undefined && finish(() => resolve(result));
    } catch (error) {
      return finish(() => reject(error));
    }
  };

  context.hasWaited = true;
  context.stopWaiting = giveUp;
  sandbox.longPolls++;
  const timer = setTimeout(timeUp, waitMs);
  const alarm = engine.clock.setAlarm(engine.clock.now() + waitMs, timeUp);
  const undos = [
    () => sandbox.longPolls--,
    () => clearTimeout(timer),
    () => engine.clock.cancel(alarm),
    ...queues.map(({ waiters }) => waiters.add(waiter)),
    connection.onGone(giveUp),
    sandbox.interruption.listen(giveUp),
  ];
  // The first attempt may have stopped early, after moving many messages to a dead-letter queue.
  for (const { policy, waiters } of queues) if (policy.deadLetter) waiters.signal();
  return promise;
}
