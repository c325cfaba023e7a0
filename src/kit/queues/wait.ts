import { readDuration } from "../../util/schema/checks";
import { deferred } from "../../util/deferred";
import { nextLoopTurn } from "../../util/real-time";
import { DAY } from "../../util/units";
import type { DurationText } from "../clock/schemas";
import type { MessageFilter, MessageInfo } from "./schemas";
import * as waiting from "./waiting";
import { onEventIn, watch } from "./watch";
import { getQueue, listMessages } from "./inspect";
import { interruptionOf, type QueueInput, refuseOtherAccounts, type Scope } from "../scope";

type WaitInput = QueueInput & { timeout?: DurationText };

export function waitForMessage(scope: Scope, input: WaitInput & MessageFilter): Promise<MessageInfo> {
  const { state, search } = input;
  return whileWanted(scope, input, (view, timeoutMs) =>
    waiting.waitForMessage(view, { state, search }, () => true, timeoutMs),
  );
}

export function waitUntilDrained(scope: Scope, input: WaitInput): Promise<void> {
  return whileWanted(scope, input, (view, timeoutMs) => {
    const drained = deferred();
    const look = async (isDeleted = false): Promise<void> => {
      // Some services remove a queue as soon as it is empty and unused.
      const info = await (isDeleted ? view.info().catch(waiting.ignoreMissing) : view.info());
      refuseOtherAccounts(scope, input);
      if (!info?.counts.total) drained.resolve();
    };
    const stopListening = onEventIn(scope, input, ({ type, queue }) => {
      if (type !== "sent" && type !== "received") look(queue.isDeleted).catch(drained.reject);
    });
    look().catch(drained.reject);
    return waiting
      .within(view, "was not drained", timeoutMs, Promise.race([drained.promise, view.interrupted]))
      .finally(stopListening);
  });
}

async function whileWanted<Result>(
  scope: Scope,
  { queue, protocol, account, region, timeout }: WaitInput,
  wait: (view: waiting.QueueView & { interrupted: Promise<void> }, timeoutMs: number) => Promise<Result>,
): Promise<Result> {
  const { sandbox, context } = scope;
  const timeoutMs = readDuration(timeout, "timeout", DAY) ?? scope.kit.defaultWaitMs;
  const address = { queue, protocol, account, region };
  const { promise: interrupted, reject } = deferred();
  const interrupt = (): void => reject(interruptionOf(sandbox));
  const undos = [sandbox.interruption.listen(interrupt), context.connection.onGone(interrupt)];
  const view: Parameters<typeof wait>[0] = {
    name: queue,
    interrupted,
    info: () => Promise.resolve().then(() => getQueue(scope, address)),
    page: (request) => nextLoopTurn().then(() => listMessages(scope, { ...address, ...request })),
    watch: (options, listener) =>
      Promise.resolve({ stop: watch(scope, { ...address, ...options }, listener), ended: interrupted }),
  };
  return wait(view, timeoutMs).finally(() => undos.forEach((undo) => undo()));
}
