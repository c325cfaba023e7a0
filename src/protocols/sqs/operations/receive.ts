import { longPoll } from "../../../realm/long-poll";
import { SqsError } from "../errors";
import { type Call, type Output, queueOf } from "./call";
import { rememberAttempt, repeatAttempt } from "./receive-attempts";
import { describeReception, type Reception } from "./receive-reply";
import { readReceiveRequest } from "./receive-request";

export async function receiveMessage(call: Call): Promise<Output> {
  const queue = queueOf(call);
  const request = readReceiveRequest(call.input, queue);
  const { count, leaseMs, waitMs, attemptId } = request;

  const answer = (reception: Reception): Output => {
    if (attemptId !== undefined && leaseMs > 0) rememberAttempt(call, queue, attemptId, reception);
    return describeReception(call, queue, reception, request);
  };
  const tryToReceive = (): Output | undefined => {
    if (call.queues.get(queue.name, queue.region) !== queue) throw new SqsError("QueueDoesNotExist");
    // A receive that names its attempt is remembered, so it needs room. A full store still lets a few by.
    if (attemptId !== undefined && queue.counts().ready > 0) call.engine.ledger.requireRoomToDrain();
    const deliveries = queue.receive(count, leaseMs, call.exchange);
    return deliveries.length > 0 ? answer({ deliveries, receivedAt: call.engine.clock.now() }) : undefined;
  };

  const repeated = attemptId === undefined ? undefined : repeatAttempt(call, queue, attemptId, leaseMs);
  if (repeated) return answer(repeated);
  return (await longPoll(call.exchange, [queue], waitMs, tryToReceive)) ?? {};
}
