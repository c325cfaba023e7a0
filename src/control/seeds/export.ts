import type { Delivery } from "../../engine/message";
import type { Queue } from "../../engine/queue";
import { formatDuration } from "../../support/duration";
import { MIB } from "../../support/units";
import type { Dialect } from "../dialect";
import { ControlError } from "../errors";
import { readPage } from "../operations/inspect";
import { findQueue, type QueueInput, type Scope, shelvesOf } from "../operations/scope";
import type { MessageDescription, Page, Seed } from "../types";

const MAX_EXPORT_MESSAGES = 100_000;
const MAX_EXPORT_BYTES = 16 * MIB;

export function exportSeed(scope: Scope, { messages: hasMessages = true }: { messages?: boolean }): Seed {
  const { totals } = scope.realm.engine.ledger;
  if (hasMessages && (totals.messages > MAX_EXPORT_MESSAGES || totals.bodyBytes > MAX_EXPORT_BYTES)) {
    throw new ControlError(
      "TooLarge",
      "That is too much for one answer. Use `queuestone export`, or export each queue in pages.",
    );
  }
  const seed: Seed = {};
  for (const { dialect, account, queues: namespace } of shelvesOf(scope)) {
    const entries = [...namespace.list()].map((queue) => {
      const messages = hasMessages
        ? describeAll(scope, dialect, queue.read([...queue.arrivedAfter(0)]), queue)
        : [];
      return [
        queue.name,
        { ...dialect.describeQueue(queue), ...(messages.length > 0 && { messages }) },
      ] as const;
    });
    const queues = Object.fromEntries(entries);
    if (account === scope.realm.azureAccounts[0]!.name) seed.queues = queues;
    else if (entries.length === 0) continue;
    else if (dialect.protocol === "sqs") seed.sqs = { queues };
    else seed.accounts = { ...seed.accounts, [account]: { queues } };
  }
  return seed;
}

export function exportMessages(
  scope: Scope,
  input: QueueInput & { cursor?: string },
): Page<MessageDescription> {
  const { dialect, queue } = findQueue(scope, input);
  const { messages, nextCursor } = readPage(queue, { cursor: input.cursor, limit: 1000 });
  return { messages: describeAll(scope, dialect, messages, queue), nextCursor };
}

/** A lease cannot be exported, since nobody would hold it. What is left of it becomes a delay. */
function describeAll(
  { realm }: Scope,
  dialect: Dialect,
  deliveries: Delivery[],
  queue: Queue,
): MessageDescription[] {
  const now = realm.engine.clock.now();
  return deliveries
    .filter(({ message }) => queue.expiryOf(message) > now)
    .map((delivery) => {
      const { visibleAt, insertedAt, dequeueCount } = delivery.message;
      return {
        text: delivery.body.text,
        delay: visibleAt > now ? formatDuration(visibleAt - now) : undefined,
        age: now > insertedAt ? formatDuration(now - insertedAt) : undefined,
        dequeueCount: dequeueCount || undefined,
        ...dialect.describeMessage(delivery),
      };
    });
}
