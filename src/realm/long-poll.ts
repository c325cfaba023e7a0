import type { Queue } from "../engine/queue";
import { deferred } from "../support/deferred";
import { clearTimeout, setTimeout } from "../support/real-time";
import type { Passage } from "./passage";

/**
 * Runs `attempt` now, and again whenever one of `queues` may have something, until it gives a result or throws.
 * It gives up when the client leaves, or when `waitMs` has passed in real time or in message time.
 */
export function longPoll<Result>(
  passage: Passage,
  queues: Pick<Queue, "waiters" | "serveWaiters" | "policy">[],
  waitMs: number,
  attempt: () => Result | undefined,
): Result | undefined | Promise<Result | undefined> {
  const { realm, wire } = passage;
  const { engine, readers } = realm;
  const serveWaiters = (): void => queues.forEach((queue) => queue.serveWaiters());
  if (waitMs > 0 && wire.isGone) return undefined;
  // Those who came earlier go first.
  serveWaiters();
  const atOnce = attempt();
  if (atOnce !== undefined || waitMs === 0) return atOnce;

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
      if (wire.isGone) return giveUp();
      if (engine.failure) throw engine.failure;
      const result = passage.act(attempt);
      return result !== undefined && finish(() => resolve(result));
    } catch (error) {
      return finish(() => reject(error));
    }
  };

  passage.hasWaited = true;
  readers.waiting++;
  const timer = setTimeout(timeUp, waitMs);
  const alarm = engine.clock.setAlarm(engine.clock.now() + waitMs, timeUp);
  const undos = [
    () => readers.waiting--,
    () => clearTimeout(timer),
    () => engine.clock.cancel(alarm),
    ...queues.map(({ waiters }) => waiters.add(waiter)),
    wire.onGone(giveUp),
    realm.hurry.listen(giveUp),
  ];
  // The first attempt may have stopped early, after moving many messages to a dead-letter queue.
  for (const { policy, waiters } of queues) if (policy.deadLetter) waiters.signal();
  return promise;
}
