// Message lists are most of the traffic, so they are templates. xmlbuilder2 would halve the request rate.
import type { Clock } from "../../../engine/clock";
import type { Body, Delivery, Message } from "../../../engine/message";
import { httpDate } from "../../../net/dates";
import { END_OF_TIME } from "../../../util/units";
import { utf8Of } from "../../../util/utf8";
import { element, escapeText, isPlainText } from "../../../util/xml/text";
import { fieldsOf, readDocument, required, textOf } from "../document";
import { AzureError } from "../errors";
import { MAX_TEXT_BYTES, type MessageProperties } from "../model";
import { encodeReceipt } from "../receipts";
import { supports } from "../versions";

type AzureDelivery = Delivery<MessageProperties>;

const USUAL_START =
  /^(?:<\?xml version=(["'])1\.0\1 encoding=\1(?:utf|UTF)-8\1(?: standalone="yes")?\?>\n?)?<QueueMessage><MessageText>/;
const USUAL_END = "</MessageText></QueueMessage>";

export function readMessageBody(source: Buffer): Body<MessageProperties> {
  const text = usualTextIn(source) ?? parsedTextIn(source);
  if (Buffer.byteLength(text) > MAX_TEXT_BYTES) throw messageTooLarge();
  // Some SDKs' parsers keep only an escaped carriage return, and others would show the escape itself.
  const hasEscapedReturns = text.includes("\r") && /&#(x0*d|0*13);/i.test(source.toString());
  return hasEscapedReturns ? { text, properties: { escapedReturns: true } } : { text };
}

/** The parser steps through a text one character at a time, so it is spared one with nothing to decode, as SDKs send it. */
function usualTextIn(source: Buffer): string | undefined {
  const document = utf8Of(source) ?? "";
  const start = USUAL_START.exec(document)?.[0];
  if (start === undefined || !document.endsWith(USUAL_END)) return undefined;
  const content = document.slice(start.length, -USUAL_END.length);
  return isPlainText(content) ? content : undefined;
}

function parsedTextIn(source: Buffer): string {
  const root = readDocument(source, "QueueMessage");
  return textOf(required(fieldsOf(root, ["MessageText"]).MessageText, "MessageText", root));
}

export function messageTooLarge(): AzureError {
  return new AzureError("RequestBodyTooLarge", { details: { MaxLimit: MAX_TEXT_BYTES } });
}

export function sentXml(clock: Clock, message: Message): string {
  return list([identity(clock, message) + lease(clock, message)]);
}

export function receivedXml(clock: Clock, deliveries: AzureDelivery[], version: string): string {
  const isCountLast = supports(version, "dequeueCountAfterReceipt");
  return list(
    deliveries.map(({ message, body }) => {
      const middle = isCountLast
        ? lease(clock, message) + count(message)
        : count(message) + lease(clock, message);
      return identity(clock, message) + middle + text(body);
    }),
  );
}

export function peekedXml(clock: Clock, deliveries: AzureDelivery[]): string {
  return list(deliveries.map(({ message, body }) => identity(clock, message) + count(message) + text(body)));
}

function list(items: string[]): string {
  return element("QueueMessagesList", items.map((item) => element("QueueMessage", item)).join(""));
}

function identity(clock: Clock, { id, insertedAt, expiresAt }: Message): string {
  return (
    `<MessageId>${id}</MessageId><InsertionTime>${httpDate(clock.toCalendar(insertedAt))}</InsertionTime>` +
    `<ExpirationTime>${httpDate(Math.min(clock.toCalendar(expiresAt), END_OF_TIME))}</ExpirationTime>`
  );
}

function lease(clock: Clock, { token, visibleAt }: Message): string {
  return `<PopReceipt>${encodeReceipt(token)}</PopReceipt><TimeNextVisible>${httpDate(clock.toCalendar(visibleAt))}</TimeNextVisible>`;
}

function count({ dequeueCount }: Message): string {
  return `<DequeueCount>${dequeueCount}</DequeueCount>`;
}

function text(body: Body<MessageProperties>): string {
  const escaped = escapeText(body.text);
  return element(
    "MessageText",
    body.properties?.escapedReturns ? escaped.replaceAll("\r", "&#xD;") : escaped,
  );
}
