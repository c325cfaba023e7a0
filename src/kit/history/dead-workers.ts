// Only a worker that the test started is known to be dead. A closed connection proves nothing: live clients close theirs.
import type { MessageHistory } from "./by-message";
import type { RecordedEvent } from "./history";
import { MINUTE } from "../../util/units";

/** That of the queue trigger of Azure Functions, which cannot be changed. */
const LONG_LEASE_MS = 10 * MINUTE;

/** The deliveries whose long lease outlived the worker. An update may have been meant to put the message off. */
export function heldByDeadWorkers(histories: MessageHistory[], deaths: Map<string, number>): RecordedEvent[] {
  const isHeld = ({ type, cause, time, hiddenMs }: RecordedEvent, next: RecordedEvent | undefined): boolean =>
    type === "received" &&
    hiddenMs >= LONG_LEASE_MS &&
    (deaths.get(cause?.workerId ?? "") ?? Infinity) < time + hiddenMs &&
    (!next || next.type === "lapsed");
  return histories.flatMap(({ entries }) => {
    const changes = entries.filter(({ type }) => type !== "refused");
    return changes.find((event, index) => isHeld(event, changes[index + 1])) ?? [];
  });
}
