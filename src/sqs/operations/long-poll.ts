import { deferred } from "../../support/deferred";
import { clearTimeout, setTimeout } from "../../support/real-time";
import { SqsError } from "../errors";
import type { SqsQueue } from "../model";
import type { Call, Output } from "./call";

/** Waits until `tryToReceive` gives something, or until `waitMs` has passed in real time or in message time. */
export function longPoll(
  call: Call,
  queue: SqsQueue,
  waitMs: number,
  tryToReceive: () => Output | undefined,
): Promise<Output> {
  const { engine, exchange, queues } = call;
  const { promise, resolve, reject } = deferred<Output>();
  const finish = (settle: () => void): true => {
    for (const undo of undos) undo();
    settle();
    return true;
  };
  const giveUp = (): true => finish(() => resolve({}));
  const timeUp = (): void => {
    // A jump of the clock may have passed the deadline and revealed a message at once.
    queue.waiters.serve();
    giveUp();
  };
  const waiter = (): boolean => {
    try {
      if (exchange.isClientGone) return giveUp();
      if (engine.failure) throw engine.failure;
      if (queues.get(queue.name, queue.region) !== queue) throw new SqsError("QueueDoesNotExist");
      const output = tryToReceive();
      return output !== undefined && finish(() => resolve(output));
    } catch (error) {
      return finish(() => reject(error));
    }
  };

  const timer = setTimeout(timeUp, waitMs);
  const alarm = engine.clock.setAlarm(engine.clock.now() + waitMs, timeUp);
  const undos = [
    () => clearTimeout(timer),
    () => engine.clock.cancel(alarm),
    queue.waiters.add(waiter),
    exchange.onClientGone(giveUp),
    exchange.realm.onInterrupt(giveUp),
  ];
  // The first try may have stopped early, after moving many messages to the dead-letter queue.
  if (queue.policy.deadLetter) queue.waiters.signal();
  return promise;
}
