import { md5OfBody } from "../body-md5";
import type { SqsParameters } from "../input";
import { md5OfAttributes, selectAttributes, sizeOfMessage } from "../message-attributes";
import { accountIdOf, arnOf, isFifo, type SqsDelivery, type SqsQueue } from "../model";
import { encodeReceipt } from "../receipts";
import { type SqsCall, mapUnlessEmpty, type SqsResult, unlessEmpty } from "./call";
import { sequenceNumberOf } from "./send";

export interface ReceiveResult {
  deliveries: SqsDelivery[];
  receivedAt: number;
}

/** The attributes that the caller asked for. */
interface AttributeSelection {
  systemNames: Set<string>;
  patterns: string[];
}

export function readSelection(input: SqsParameters): AttributeSelection {
  return {
    systemNames: new Set([...input.texts("AttributeNames"), ...input.texts("MessageSystemAttributeNames")]),
    patterns: input.texts("MessageAttributeNames"),
  };
}

export function describeReceived(
  call: SqsCall,
  queue: SqsQueue,
  { deliveries, receivedAt }: ReceiveResult,
  { systemNames, patterns }: AttributeSelection,
): SqsResult {
  const isWanted = (name: string): boolean => systemNames.has("All") || systemNames.has(name);
  const messages = deliveries.map((delivery): SqsResult => {
    const { message, body } = delivery;
    const attributes = selectAttributes(body.properties?.attributes ?? [], patterns);
    const system = systemNames.size === 0 ? [] : Object.entries(systemAttributesOf(call, queue, delivery));
    call.payload.bytes += sizeOfMessage(body.text, attributes);
    return {
      MessageId: message.id,
      ReceiptHandle: encodeReceipt(queue.name, { messageId: message.id, token: message.token, receivedAt }),
      MD5OfBody: md5OfBody(queue, message.id, body.text),
      Body: body.text,
      Attributes: mapUnlessEmpty(system.filter(([name, value]) => value !== undefined && isWanted(name))),
      MD5OfMessageAttributes: md5OfAttributes(attributes),
      MessageAttributes: mapUnlessEmpty(attributes),
    };
  });
  return { Messages: unlessEmpty(messages) };
}

function systemAttributesOf(
  { queues, region, engine: { clock } }: SqsCall,
  queue: SqsQueue,
  { message, body }: SqsDelivery,
): Record<string, string | undefined> {
  const fifo = isFifo(queue.name);
  // AWS puts the message's id instead of it in a dead-letter queue.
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
