import type { Message } from "../../../engine/message";
import { longPoll } from "../../../sandbox/long-poll";
import { detach } from "../../../util/log";
import { SECOND } from "../../../util/units";
import { SqsError } from "../errors";
import { DEDUPLICATION_WINDOW_MS, isFifo, MAX_WAIT_SECONDS, type SqsQueue } from "../model";
import { type SqsCall, type SqsResult, queueOf, readId, readVisibilitySeconds } from "./call";
import { describeReceived, readSelection, type ReceiveResult } from "./receive-reply";

type Lease = [id: string, token: number, visibleAt: number];

/** A FIFO queue answers a retry that names its attempt as it answered the first try. */
interface ReceiveAttempt {
  receivedAt: number;
  leases: Lease[];
}

const MAX_MESSAGES = 10;
const WAIT_RANGE = `Must be >= 0 and <= ${MAX_WAIT_SECONDS}, if provided.`;

export async function receiveMessage(call: SqsCall): Promise<SqsResult> {
  const queue = queueOf(call);
  const { input } = call;
  const { settings } = queue.attributes;
  const count = input.integer("MaxNumberOfMessages", 1, MAX_MESSAGES) ?? 1;
  const leaseMs = (readVisibilitySeconds(input) ?? Number(settings.VisibilityTimeout)) * SECOND;
  const waitSeconds = input.integer("WaitTimeSeconds", 0, MAX_WAIT_SECONDS, WAIT_RANGE);
  const waitMs = (waitSeconds ?? Number(settings.ReceiveMessageWaitTimeSeconds)) * SECOND;
  const attemptId = isFifo(queue.name) ? readId(input, "ReceiveRequestAttemptId") : undefined;
  const selection = readSelection(input);

  const answer = (received: ReceiveResult): SqsResult => {
    if (attemptId !== undefined && leaseMs > 0) rememberAttempt(call, queue, attemptId, received);
    return describeReceived(call, queue, received, selection);
  };
  const tryToReceive = (): SqsResult | undefined => {
    if (queue.isDeleted) throw new SqsError("QueueDoesNotExist");
    // A receive that names its attempt is remembered, so it needs room. A full store still lets a few by.
    if (attemptId !== undefined && queue.counts().ready > 0) call.engine.usage.requireRoomToDrain();
    const deliveries = queue.receive(count, leaseMs, call.exchange);
    return deliveries.length > 0 ? answer({ deliveries, receivedAt: call.engine.clock.now() }) : undefined;
  };

  const repeated = attemptId === undefined ? undefined : repeatAttempt(call, queue, attemptId, leaseMs);
  if (repeated) return answer(repeated);
  return (await longPoll(call.exchange, [queue], waitMs, tryToReceive)) ?? {};
}

const keyOf = (attemptId: string): string => detach(`attempt ${attemptId}`);

function rememberAttempt(
  { engine }: SqsCall,
  queue: SqsQueue,
  attemptId: string,
  { deliveries, receivedAt }: ReceiveResult,
): void {
  const leases = deliveries.map(({ message }): Lease => [message.id, message.token, message.visibleAt]);
  const remainingMs = receivedAt + DEDUPLICATION_WINDOW_MS - engine.clock.now();
  queue.remember(keyOf(attemptId), { receivedAt, leases } satisfies ReceiveAttempt, remainingMs);
}

/** The same messages under the same handles, with their leases started again, unless any has changed since. */
function repeatAttempt(
  { exchange }: SqsCall,
  queue: SqsQueue,
  attemptId: string,
  leaseMs: number,
): ReceiveResult | undefined {
  const attempt = queue.recall(keyOf(attemptId)) as ReceiveAttempt | undefined;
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
