import { longPoll } from "../../../sandbox/long-poll";
import { SECOND } from "../../../util/units";
import { SqsError } from "../errors";
import { isFifo, MAX_WAIT_SECONDS } from "../model";
import { type Call, type Output, queueOf, readId, readVisibilitySeconds } from "./call";
import { rememberAttempt, repeatAttempt } from "./receive-attempts";
import { describeReception, readSelection, type Reception } from "./receive-reply";

const MAX_MESSAGES = 10;
const WAIT_RANGE = `Must be >= 0 and <= ${MAX_WAIT_SECONDS}, if provided.`;

export async function receiveMessage(call: Call): Promise<Output> {
  const queue = queueOf(call);
  const { input } = call;
  const { settings } = queue.attributes;
  const count = input.integer("MaxNumberOfMessages", 1, MAX_MESSAGES) ?? 1;
  const leaseMs = (readVisibilitySeconds(input) ?? Number(settings.VisibilityTimeout)) * SECOND;
  const waitSeconds = input.integer("WaitTimeSeconds", 0, MAX_WAIT_SECONDS, WAIT_RANGE);
  const waitMs = (waitSeconds ?? Number(settings.ReceiveMessageWaitTimeSeconds)) * SECOND;
  const attemptId = isFifo(queue.name) ? readId(input, "ReceiveRequestAttemptId") : undefined;
  const selection = readSelection(input);

  const answer = (reception: Reception): Output => {
    if (attemptId !== undefined && leaseMs > 0) rememberAttempt(call, queue, attemptId, reception);
    return describeReception(call, queue, reception, selection);
  };
  const tryToReceive = (): Output | undefined => {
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
