import type { Message } from "../../../engine/message";
import { httpDate } from "../../../net/dates";
import { type MessageAction, type MessageRef, MessageRefs } from "../../../sandbox/request-target";
import { SECOND } from "../../../util/units";
import { AzureError, invalidParameter } from "../errors";
import { type AzureQueue, DEFAULT_TTL_MS, MAX_VISIBILITY_MS } from "../model";
import { MAX_INT32 } from "../query";
import { decodeReceipt, encodeReceipt } from "../receipts";
import type { AzureResult } from "../response";
import { supports } from "../versions";
import { type AzureCall, queueOf } from "./call";
import { peekedXml, readMessageBody, receivedXml, sentXml } from "./message-xml";

const MAX_MESSAGES_PER_CALL = 32;
const DEFAULT_LEASE_SECONDS = 30;

export function putMessage(call: AzureCall): AzureResult {
  const delayMs = visibilityMs(call, 0, 0);
  const ttlMs = timeToLiveMs(call);
  if (delayMs >= ttlMs) {
    const delay = String(delayMs / SECOND);
    throw invalidParameter("visibilitytimeout", delay, "messagettl must be greater than visibilitytimeout");
  }
  const body = readMessageBody(call.body);
  const message = queueOf(call).send(body, { delayMs, ttlMs });
  return {
    status: 201,
    xml: supports(call.version, "putMessageBody") ? sentXml(call.clock, message) : undefined,
  };
}

export function getMessages(call: AzureCall): AzureResult {
  const count = messageCount(call);
  const leaseMs = visibilityMs(call, 1, DEFAULT_LEASE_SECONDS);
  const queue = queueOf(call);
  const deliveries = queue.receive(count, leaseMs, call.exchange);
  return { status: 200, xml: receivedXml(call.clock, deliveries, call.version), messages: deliveries.length };
}

export function peekMessages(call: AzureCall): AzureResult {
  const count = messageCount(call);
  const deliveries = queueOf(call).peek(count);
  return { status: 200, xml: peekedXml(call.clock, deliveries), messages: deliveries.length };
}

export function updateMessage(call: AzureCall): AzureResult {
  const token = decodeReceipt(call.query.required("popreceipt"));
  const leaseMs = visibilityMs(call, 0);
  const body = call.body.length > 0 ? readMessageBody(call.body) : undefined;
  const queue = queueOf(call);
  const message = messageWithReceipt(call, queue, token);
  queue.update(message, leaseMs, body);
  const receipt = ["x-ms-popreceipt", encodeReceipt(message.token)];
  return {
    status: 204,
    headers: [...receipt, "x-ms-time-next-visible", httpDate(call.clock.toCalendar(message.visibleAt))],
  };
}

export function deleteMessage(call: AzureCall): AzureResult {
  const token = decodeReceipt(call.query.required("popreceipt"));
  const queue = queueOf(call);
  queue.acknowledge(messageWithReceipt(call, queue, token));
  return { status: 204 };
}

export function clearMessages(call: AzureCall): AzureResult {
  queueOf(call).clear();
  return { status: 204 };
}

/** The messages that an operation is about, for fault rules and traces. */
export function messageRefsOf(attempt: MessageAction, call: AzureCall): MessageRefs {
  return new MessageRefs(attempt, () => ({ queue: queueOf(call), messages: messagesOf(attempt, call) }));
}

function messagesOf(attempt: MessageAction, { body, address, query }: AzureCall): MessageRef[] {
  if (attempt === "receive") return [];
  if (attempt === "send") return [{ text: readMessageBody(body).text }];
  return [{ id: address.segments[2]!.toLowerCase(), token: decodeReceipt(query.required("popreceipt")) }];
}

function messageWithReceipt(
  { address }: AzureCall,
  queue: AzureQueue,
  token: number | undefined,
): Readonly<Message> {
  const message = queue.find(address.segments[2]!.toLowerCase());
  if (message && message.token === token) return message;
  const reason = message
    ? "The pop receipt is stale: the message has been received or updated since."
    : "No message has this id. It may have been deleted or have expired.";
  throw new AzureError("MessageNotFound", { reason });
}

function messageCount({ query }: AzureCall): number {
  return query.integer("numofmessages", 1, MAX_MESSAGES_PER_CALL, 1);
}

function visibilityMs({ query }: AzureCall, minimumSeconds: number, defaultSeconds?: number): number {
  return (
    query.integer("visibilitytimeout", minimumSeconds, MAX_VISIBILITY_MS / SECOND, defaultSeconds) * SECOND
  );
}

function timeToLiveMs({ query, version }: AzureCall): number {
  const isUnlimited = supports(version, "unlimitedTimeToLive");
  if (isUnlimited && query.get("messagettl") === "-1") return Infinity;
  const defaultSeconds = DEFAULT_TTL_MS / SECOND;
  return query.integer("messagettl", 1, isUnlimited ? MAX_INT32 : defaultSeconds, defaultSeconds) * SECOND;
}
