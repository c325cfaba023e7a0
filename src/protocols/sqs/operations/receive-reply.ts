import { hash } from "node:crypto";
import type { Input } from "../input";
import { md5OfAttributes, selectAttributes, sizeOfMessage } from "../message-attributes";
import { accountIdOf, arnOf, isFifo, type SqsDelivery, type SqsQueue } from "../model";
import { encodeReceipt } from "../receipts";
import { type Call, mapUnlessEmpty, type Output, unlessEmpty } from "./call";
import { sequenceNumberOf } from "./send";

export interface Reception {
  deliveries: SqsDelivery[];
  receivedAt: number;
}

/** The attributes that the caller asked for. */
interface Selection {
  systemNames: Set<string>;
  patterns: string[];
}

export function readSelection(input: Input): Selection {
  return {
    systemNames: new Set([...input.texts("AttributeNames"), ...input.texts("MessageSystemAttributeNames")]),
    patterns: input.texts("MessageAttributeNames"),
  };
}

export function describeReception(
  call: Call,
  queue: SqsQueue,
  { deliveries, receivedAt }: Reception,
  { systemNames, patterns }: Selection,
): Output {
  const isWanted = (name: string): boolean => systemNames.has("All") || systemNames.has(name);
  const messages = deliveries.map((delivery): Output => {
    const { message, body } = delivery;
    const attributes = selectAttributes(body.properties?.attributes ?? [], patterns);
    const system = systemNames.size === 0 ? [] : Object.entries(systemAttributesOf(call, queue, delivery));
    call.payload.bytes += sizeOfMessage(body.text, attributes);
    return {
      MessageId: message.id,
      ReceiptHandle: encodeReceipt(queue.name, { messageId: message.id, token: message.token, receivedAt }),
      MD5OfBody: hash("md5", body.text),
      Body: body.text,
      Attributes: mapUnlessEmpty(system.filter(([name, value]) => value !== undefined && isWanted(name))),
      MD5OfMessageAttributes: md5OfAttributes(attributes),
      MessageAttributes: mapUnlessEmpty(attributes),
    };
  });
  return { Messages: unlessEmpty(messages) };
}

function systemAttributesOf(
  { queues, region, engine: { clock } }: Call,
  queue: SqsQueue,
  { message, body }: SqsDelivery,
): Record<string, string | undefined> {
  const fifo = isFifo(queue.name);
  // AWS puts the message's id in its place in a dead-letter queue.
  const deduplicationId = body.origin ? message.id : (body.properties?.deduplicationId ?? message.id);
  return {
    SenderId: accountIdOf(queues),
    SentTimestamp: String(clock.toCalendar(message.insertedAt)),
    ApproximateReceiveCount: String(message.dequeueCount),
    ApproximateFirstReceiveTimestamp: String(clock.toCalendar(message.firstReceivedAt!)),
    MessageGroupId: message.group,
    MessageDeduplicationId: fifo ? deduplicationId : undefined,
    SequenceNumber: fifo ? sequenceNumberOf(message) : undefined,
    AWSTraceHeader: body.properties?.traceHeader,
    DeadLetterQueueSourceArn:
      body.origin && arnOf(queues, { name: body.origin, region: body.originRegion }, queue.region ?? region),
  };
}
