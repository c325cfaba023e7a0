import { nextTurn } from "../../support/real-time";
import { MINUTE } from "../../support/units";
import { ControlError } from "../errors";
import { readDuration } from "../input";
import type { DurationText, MessageFilter, MessageInfo } from "../types";
import * as waiting from "../waiting";
import { getQueue, listMessages } from "./inspect";
import type { QueueInput, Scope } from "./scope";

type WaitInput = QueueInput & { timeout?: DurationText };

export const MAX_WAIT_MS = 10 * MINUTE;

export function waitForMessage(scope: Scope, input: WaitInput & MessageFilter): Promise<MessageInfo> {
  const { state, search } = input;
  return waiting.waitForMessage(viewOf(scope, input), { state, search }, () => true, timeoutOf(input));
}

export function waitUntilDrained(scope: Scope, input: WaitInput): Promise<void> {
  return waiting.waitUntilDrained(viewOf(scope, input), timeoutOf(input));
}

function timeoutOf({ timeout }: WaitInput): number {
  return readDuration(timeout, "timeout", MAX_WAIT_MS) ?? waiting.DEFAULT_WAIT_MS;
}

function viewOf(scope: Scope, { queue, protocol, account, region }: QueueInput): waiting.QueueView {
  const { resets } = scope.realm;
  const unlessAbandoned = async <Result>(look: () => Result): Promise<Result> => {
    await nextTurn();
    if (scope.isAbandoned()) throw new ControlError("Unavailable", "The emulator has stopped.");
    if (scope.realm.resets !== resets)
      throw new ControlError("Conflict", "The emulator was reset during the wait.");
    return look();
  };
  return {
    name: queue,
    info: () => unlessAbandoned(() => getQueue(scope, { queue, protocol, account, region })),
    page: (request) =>
      unlessAbandoned(() => listMessages(scope, { queue, protocol, account, region, ...request })),
  };
}
