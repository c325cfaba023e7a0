// AWS takes up to a minute to act on a new attribute, and its recordings show the old scope still in force.
import { MINUTE } from "../support/units";
import type { SqsQueue } from "./model";

const MEMO_KEY = "outgoing scope";

export function scopeInForce(queue: SqsQueue): string | undefined {
  return (queue.recall(MEMO_KEY) as string | undefined) ?? queue.attributes.settings.DeduplicationScope;
}

/** To be called just before the attribute changes. */
export function prolongScope(queue: SqsQueue): void {
  queue.remember(MEMO_KEY, scopeInForce(queue), MINUTE);
}
