import { hash } from "node:crypto";
import type { Message } from "../../engine/message";
import { detach } from "../../support/log";
import { SECOND } from "../../support/units";
import { md5OfAttributes, selectAttributes } from "../message-attributes";
import {
  accountIdOf,
  arnOf,
  DEDUPLICATION_WINDOW_MS,
  isFifo,
  MAX_VISIBILITY_SECONDS,
  MAX_WAIT_SECONDS,
  type SqsDelivery,
  type SqsQueue,
} from "../model";
import { encodeReceipt } from "../receipts";
import { type Call, mapUnlessEmpty, type Output, queueOf, readId, unlessEmpty } from "./call";
import { longPoll } from "./long-poll";
import { sequenceNumberOf } from "./send";

const MAX_MESSAGES = 10;

interface Reception {
  deliveries: SqsDelivery[];
  receivedAt: number;
}

/** What a FIFO queue remembers of a receive that named its attempt. */
interface Attempt {
  receivedAt: number;
  leases: [id: string, token: number, visibleAt: number][];
}

export function receiveMessage(call: Call): Output | Promise<Output> {
  const { input } = call;
  const queue = queueOf(call);
  const { settings } = queue.attributes;
  const count = input.integer("MaxNumberOfMessages", 1, MAX_MESSAGES) ?? 1;
  const leaseMs = (readVisibilitySeconds(call) ?? Number(settings.VisibilityTimeout)) * SECOND;
  const waitSeconds = input.integer(
    "WaitTimeSeconds",
    0,
    MAX_WAIT_SECONDS,
    `Must be >= 0 and <= ${MAX_WAIT_SECONDS}, if provided.`,
  );
  const waitMs = (waitSeconds ?? Number(settings.ReceiveMessageWaitTimeSeconds)) * SECOND;
  const attemptId = isFifo(queue.name) ? readId(input, "ReceiveRequestAttemptId") : undefined;
  const systemNames = new Set([
    ...input.texts("AttributeNames"),
    ...input.texts("MessageSystemAttributeNames"),
  ]);
  const patterns = input.texts("MessageAttributeNames");

  const answer = ({ deliveries, receivedAt }: Reception): Output => {
    const rememberAs = attemptId && leaseMs > 0 ? detach(`attempt ${attemptId}`) : undefined;
    const leases = deliveries.map(({ message }): Attempt["leases"][0] => [
      message.id,
      message.token,
      message.visibleAt,
    ]);
    if (rememberAs)
      queue.remember(
        rememberAs,
        { receivedAt, leases } satisfies Attempt,
        receivedAt + DEDUPLICATION_WINDOW_MS - call.engine.clock.now(),
      );
    return {
      Messages: unlessEmpty(
        deliveries.map((delivery) => describe(call, queue, delivery, receivedAt, systemNames, patterns)),
      ),
    };
  };
  const tryToReceive = (): Output | undefined => {
    // A receive that names its attempt is remembered, so it needs room. A full store still lets a few by.
    if (attemptId !== undefined && queue.counts().ready > 0) call.engine.ledger.requireRoomToDrain();
    const deliveries = queue.receive(count, leaseMs, call.exchange);
    return deliveries.length > 0 ? answer({ deliveries, receivedAt: call.engine.clock.now() }) : undefined;
  };

  if (waitMs > 0 && call.exchange.isClientGone) return {};
  const repeated = attemptId === undefined ? undefined : repeatAttempt(call, queue, attemptId, leaseMs);
  if (repeated) return answer(repeated);
  queue.waiters.serve();
  return tryToReceive() ?? (waitMs > 0 ? longPoll(call, queue, waitMs, tryToReceive) : {});
}

export function readVisibilitySeconds({ input }: Pick<Call, "input">): number | undefined {
  return input.integer(
    "VisibilityTimeout",
    0,
    MAX_VISIBILITY_SECONDS,
    `Must be between 0 and ${MAX_VISIBILITY_SECONDS}.`,
  );
}

/** The same messages under the same handles, with their leases started again, unless any has changed since. */
function repeatAttempt(
  { exchange }: Call,
  queue: SqsQueue,
  attemptId: string,
  leaseMs: number,
): Reception | undefined {
  const attempt = queue.recall(`attempt ${attemptId}`) as Attempt | undefined;
  if (!attempt) return undefined;
  const messages: Message[] = [];
  for (const [id, token, visibleAt] of attempt.leases) {
    const message = queue.find(id);
    if (message?.state !== "leased" || message.token !== token || message.visibleAt !== visibleAt)
      return undefined;
    messages.push(message);
  }
  const deliveries = queue.readFor(exchange.hold, messages);
  for (const message of messages) queue.lease(message, leaseMs);
  return { deliveries, receivedAt: attempt.receivedAt };
}

function describe(
  call: Call,
  queue: SqsQueue,
  delivery: SqsDelivery,
  receivedAt: number,
  systemNames: Set<string>,
  patterns: string[],
): Output {
  const { message, body } = delivery;
  const attributes = selectAttributes(body.properties?.attributes ?? [], patterns);
  const system = systemNames.size === 0 ? [] : Object.entries(systemAttributesOf(call, queue, delivery));
  return {
    MessageId: message.id,
    ReceiptHandle: encodeReceipt(queue.name, { messageId: message.id, token: message.token, receivedAt }),
    MD5OfBody: hash("md5", body.text),
    Body: body.text,
    Attributes: mapUnlessEmpty(
      system.filter(
        ([name, value]) => value !== undefined && (systemNames.has("All") || systemNames.has(name)),
      ),
    ),
    MD5OfMessageAttributes: md5OfAttributes(attributes),
    MessageAttributes: mapUnlessEmpty(attributes),
  };
}

function systemAttributesOf(
  { queues, region, engine: { clock } }: Call,
  queue: SqsQueue,
  { message, body }: SqsDelivery,
): Record<string, string | undefined> {
  const fifo = isFifo(queue.name);
  return {
    SenderId: accountIdOf(queues),
    SentTimestamp: String(clock.toCalendar(message.insertedAt)),
    ApproximateReceiveCount: String(message.dequeueCount),
    ApproximateFirstReceiveTimestamp: String(clock.toCalendar(message.firstReceivedAt!)),
    MessageGroupId: message.group,
    // AWS puts the message's id in its place in a dead-letter queue.
    MessageDeduplicationId: fifo
      ? body.origin
        ? message.id
        : (body.properties?.deduplicationId ?? message.id)
      : undefined,
    SequenceNumber: fifo ? sequenceNumberOf(message) : undefined,
    AWSTraceHeader: body.properties?.traceHeader,
    DeadLetterQueueSourceArn:
      body.origin && arnOf(queues, { name: body.origin, region: body.originRegion }, queue.region ?? region),
  };
}
