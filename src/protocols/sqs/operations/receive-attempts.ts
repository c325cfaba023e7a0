// A FIFO queue answers a retry that names its attempt as it answered the first try.
import type { Message } from "../../../engine/message";
import { detach } from "../../../util/log";
import { DEDUPLICATION_WINDOW_MS, type SqsQueue } from "../model";
import type { Call } from "./call";
import type { Reception } from "./receive-reply";

type Lease = [id: string, token: number, visibleAt: number];

interface Attempt {
  receivedAt: number;
  leases: Lease[];
}

const keyOf = (attemptId: string): string => detach(`attempt ${attemptId}`);

export function rememberAttempt(
  { engine }: Call,
  queue: SqsQueue,
  attemptId: string,
  { deliveries, receivedAt }: Reception,
): void {
  const leases = deliveries.map(({ message }): Lease => [message.id, message.token, message.visibleAt]);
  const remainingMs = receivedAt + DEDUPLICATION_WINDOW_MS - engine.clock.now();
  queue.remember(keyOf(attemptId), { receivedAt, leases } satisfies Attempt, remainingMs);
}

/** The same messages under the same handles, with their leases started again, unless any has changed since. */
export function repeatAttempt(
  { exchange }: Call,
  queue: SqsQueue,
  attemptId: string,
  leaseMs: number,
): Reception | undefined {
  const attempt = queue.recall(keyOf(attemptId)) as Attempt | undefined;
  if (!attempt) return undefined;
  const messages: Message[] = [];
  for (const [id, token, visibleAt] of attempt.leases) {
    const message = queue.find(id);
    if (message?.state !== "leased" || message.token !== token || message.visibleAt !== visibleAt)
      return undefined;
    messages.push(message);
  }
  const deliveries = queue.readFor(exchange.memory, messages);
  for (const message of messages) queue.lease(message, leaseMs);
  return { deliveries, receivedAt: attempt.receivedAt };
}
