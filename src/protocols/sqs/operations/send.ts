import { hash } from "node:crypto";
import { detach } from "../../../util/log";
import { SECOND } from "../../../util/units";
import { firstIllegalCharacter } from "../../../util/xml/text";
import { md5OfBody } from "../body-md5";
import { type MessageIdentity, storeOnce } from "../deduplication";
import { invalid, invalidValue, missing, SqsError } from "../errors";
import type { SqsParameters } from "../input";
import {
  md5OfAttributes,
  propertiesOf,
  readMessageAttributes,
  readSystemAttributes,
  sizeOfMessage,
} from "../message-attributes";
import {
  isFifo,
  MAX_DELAY_SECONDS,
  MAX_MESSAGE_BYTES,
  type MessageAttributes,
  type SqsDraft,
  type SqsQueue,
} from "../model";
import { entriesOf, forEachEntry } from "./batch";
import { type SqsCall, type SqsResult, queueOf, readId } from "./call";

interface NewMessage {
  text: string;
  attributes: MessageAttributes;
  systemAttributes: MessageAttributes;
  bytes: number;
  delayMs: number;
  group: string | undefined;
  deduplicationId: string | undefined;
}

const NOT_FOR_THIS_TYPE = "The request include parameter that is not valid for this queue type.";

export function sendMessage(call: SqsCall): SqsResult {
  const queue = queueOf(call);
  const message = readNewMessage(call.input, queue);
  checkFifoFields(call.input, queue, missing);
  return send(call, queue, message, "are invalid");
}

export function sendMessageBatch(call: SqsCall): SqsResult {
  const queue = queueOf(call);
  const entries = entriesOf(call);
  // AWS refuses the whole batch for these, and calls a missing group id an invalid value here.
  for (const entry of entries) checkFifoFields(entry, queue, (name) => invalid(missing(name).message));
  const checked = new Map<SqsParameters, NewMessage>();
  forEachEntry(call, entries, (entry) => void checked.set(entry, readNewMessage(entry, queue)));
  const bodyBytes = [...checked.values()].reduce((total, { bytes }) => total + bytes, 0);
  if (bodyBytes > MAX_MESSAGE_BYTES) {
    throw new SqsError(
      "BatchRequestTooLong",
      `Batch requests cannot be longer than ${MAX_MESSAGE_BYTES} bytes. You have sent ${bodyBytes} bytes.`,
    );
  }
  const messages = [...checked.values()].map((message) => draftOf(message, call.traceHeader));
  // A retry of a batch that was half stored would send that half twice.
  return call.engine.usage.allOrNothing({ messages }, () =>
    forEachEntry(call, entries, (entry) =>
      send(call, queue, checked.get(entry) ?? readNewMessage(entry, queue), "cannot be validated"),
    ),
  );
}

/** Twenty digits, as AWS's have. */
export function sequenceNumberOf({ sequence }: MessageIdentity): string {
  return `1${String(sequence).padStart(19, "0")}`;
}

function checkFifoFields(
  input: SqsParameters,
  { name, attributes }: SqsQueue,
  lacking: (name: string) => SqsError,
): void {
  if (!isFifo(name)) return;
  if (input.text("MessageGroupId") === undefined) throw lacking("MessageGroupId");
  if (input.text("MessageDeduplicationId") !== undefined) return;
  if (attributes.settings.ContentBasedDeduplication === "true") return;
  throw invalid(
    "The queue should either have ContentBasedDeduplication enabled or MessageDeduplicationId provided explicitly",
  );
}

function readNewMessage(input: SqsParameters, queue: SqsQueue): NewMessage {
  const text = input.required("MessageBody");
  const illegal = firstIllegalCharacter(text);
  if (illegal) {
    const allowed = "#x9 | #xA | #xD | #x20 to #xD7FF | #xE000 to #xFFFD | #x10000 to #x10FFFF";
    const found = `#x${illegal.replace(/^U\+0{0,3}/, "")}`;
    throw new SqsError(
      "InvalidMessageContents",
      `Invalid binary character '${found}' was found in the message body, the set of allowed characters is ${allowed}`,
    );
  }
  const fifo = isFifo(queue.name);
  const delay = input.integer(
    "DelaySeconds",
    0,
    MAX_DELAY_SECONDS,
    `DelaySeconds must be >= 0 and <= ${MAX_DELAY_SECONDS}.`,
  );
  const group = readId(input, "MessageGroupId");
  const deduplicationId = readId(input, "MessageDeduplicationId");
  if (fifo && delay) throw invalidValue("DelaySeconds", delay, NOT_FOR_THIS_TYPE);
  if (!fifo && deduplicationId)
    throw invalidValue("MessageDeduplicationId", deduplicationId, NOT_FOR_THIS_TYPE);

  const attributes = readMessageAttributes(input);
  return {
    text,
    attributes,
    systemAttributes: readSystemAttributes(input),
    bytes: sizeOfMessage(text, attributes),
    delayMs: ((fifo ? undefined : delay) ?? Number(queue.attributes.settings.DelaySeconds)) * SECOND,
    group: group && detach(group),
    deduplicationId: fifo ? (deduplicationId ?? hash("sha256", text)) : undefined,
  };
}

/** `complaint` is how AWS words the size error, which differs in a batch. */
function send(
  { exchange, payload, traceHeader }: SqsCall,
  queue: SqsQueue,
  message: NewMessage,
  complaint: string,
): SqsResult {
  const limit = Number(queue.attributes.settings.MaximumMessageSize);
  if (message.bytes > limit)
    throw invalid(
      `One or more parameters ${complaint}. Reason: Message must be shorter than ${limit} bytes.`,
    );
  payload.bytes += message.bytes;
  const { identity, isNew } = storeOnce(queue, draftOf(message, traceHeader));
  if (!isNew) exchange.effects.noteDuplicate(queue, identity.id, message.text);
  return {
    MessageId: identity.id,
    MD5OfMessageBody: isNew ? md5OfBody(queue, identity.id, message.text) : hash("md5", message.text),
    MD5OfMessageAttributes: md5OfAttributes(message.attributes),
    MD5OfMessageSystemAttributes: md5OfAttributes(message.systemAttributes),
    SequenceNumber: isFifo(queue.name) ? sequenceNumberOf(identity) : undefined,
  };
}

/** The request's trace header stands in for a message that has none of its own. */
function draftOf(message: NewMessage, requestTraceHeader: string | undefined): SqsDraft {
  const { text, attributes, systemAttributes, delayMs, group, deduplicationId } = message;
  const traceHeader = systemAttributes[0]?.[1].StringValue ?? (requestTraceHeader || undefined);
  const properties = propertiesOf(attributes, traceHeader, deduplicationId);
  return { body: { text, properties }, options: { delayMs, group } };
}
