import type { Delivery, Message } from "../../engine/message";
import type { Queue } from "../../engine/queue";
import { MIB } from "../../support/units";
import type { Dialect } from "../dialect";
import { ControlError, invalid } from "../errors";
import type { MessageInfo, Page, PageRequest, QueueInfo, RequestFilter, RequestInfo } from "../types";
import { findQueue, type QueueInput, type Scope, type Shelf, shelvesOf } from "./scope";

export interface MessageInput extends QueueInput {
  id: string;
}

// Each page does a bounded amount of work, so that looking never holds up the queues.
const DEFAULT_PAGE_MESSAGES = 100;
const MAX_ENTRIES_SCANNED = 100_000;
const MAX_BODIES_READ = 5000;
const MAX_BYTES_READ = 4 * MIB;
const LAST_TIME = Date.UTC(9999, 11, 31, 23, 59, 59);

export function listQueues(scope: Scope): QueueInfo[] {
  return shelvesOf(scope).flatMap((shelf) =>
    [...shelf.queues.list()].map((queue) => queueInfo(scope, shelf, queue)),
  );
}

export function getQueue(scope: Scope, input: QueueInput): QueueInfo {
  const found = findQueue(scope, input);
  return queueInfo(scope, found, found.queue);
}

export function listMessages(scope: Scope, input: QueueInput & PageRequest): Page {
  const { dialect, queue } = findQueue(scope, input);
  const { messages, nextCursor } = readPage(queue, input);
  return {
    messages: messages.map((delivery) => messageInfo(scope, dialect, queue, delivery, input.maxTextLength)),
    nextCursor,
  };
}

export function getMessage(scope: Scope, input: MessageInput): MessageInfo {
  const { dialect, queue } = findQueue(scope, input);
  const [delivery] = queue.read([findMessage(queue, input.id)]);
  if (!delivery) throw new ControlError("NotFound", `Message ${input.id} is damaged, and is set aside.`);
  return messageInfo(scope, dialect, queue, delivery);
}

export function listRequests({ realm }: Scope, { queue, operation, refused }: RequestFilter): RequestInfo[] {
  return (refused ? realm.journal.refusals : realm.journal.requests)
    .after(0)
    .filter(
      (entry) => entry.queue === (queue ?? entry.queue) && entry.operation === (operation ?? entry.operation),
    );
}

export function findMessage(queue: Queue, id: string): Readonly<Message> {
  const message = queue.find(id);
  if (!message)
    throw new ControlError("NotFound", `The queue "${queue.name}" has no message with the id ${id}.`);
  return message;
}

/** In order of arrival. The cursor is the sequence number of the last message that was looked at. */
export function readPage(
  queue: Queue,
  { cursor = "0", limit = DEFAULT_PAGE_MESSAGES, state, search }: PageRequest,
): Page<Delivery> {
  if (!/^\d{1,15}$/.test(cursor)) throw invalid("cursor", "it must be the nextCursor of a page.");
  const candidates: Message[] = [];
  let [last, scanned, bytes, isCutShort] = [0, 0, 0, false];
  for (const message of queue.arrivedAfter(Number(cursor))) {
    const isFull = candidates.length >= (search ? MAX_BODIES_READ : limit) || bytes >= MAX_BYTES_READ;
    const isWanted = state === undefined || message.state === state;
    if ((isCutShort = (isFull && isWanted) || ++scanned > MAX_ENTRIES_SCANNED)) break;
    last = message.sequence;
    if (!isWanted) continue;
    candidates.push(message);
    bytes += message.bodyBytes;
  }
  const needle = search?.toLowerCase();
  const found = queue.read(candidates).filter((delivery) => !needle || contains(delivery, needle));
  if (found.length > limit) [last, isCutShort] = [found[limit - 1]!.message.sequence, true];
  return { messages: found.slice(0, limit), nextCursor: isCutShort ? String(last) : undefined };
}

export function messageInfo(
  { realm }: Scope,
  dialect: Dialect,
  queue: Queue,
  delivery: Delivery,
  maxTextLength = Infinity,
): MessageInfo {
  const { message, body } = delivery;
  const { group, attributes } = dialect.describeMessage(delivery);
  const { clock } = realm.engine;
  const expiresAt = clock.toCalendar(queue.expiryOf(message));
  return {
    id: message.id,
    text: body.text.slice(0, maxTextLength),
    truncated: body.text.length > maxTextLength || undefined,
    state: message.state as MessageInfo["state"],
    dequeueCount: message.dequeueCount,
    insertedAt: new Date(clock.toCalendar(message.insertedAt)).toISOString(),
    visibleAt: new Date(clock.toCalendar(message.visibleAt)).toISOString(),
    expiresAt: expiresAt > LAST_TIME ? null : new Date(expiresAt).toISOString(),
    group,
    attributes: attributes as MessageInfo["attributes"],
  };
}

function queueInfo({ realm }: Scope, { dialect, account }: Shelf, queue: Queue): QueueInfo {
  const { ready, delayed, leased } = queue.counts();
  return {
    protocol: dialect.protocol,
    account,
    name: queue.name,
    region: queue.region,
    counts: { ready, delayed, leased, total: ready + delayed + leased },
    activity: { ...realm.activityOf(queue) },
    revision: queue.revision,
  };
}

function contains({ message, body: { text } }: Delivery, needle: string): boolean {
  if (message.id.includes(needle) || text.toLowerCase().includes(needle)) return true;
  return (
    /^[A-Za-z0-9+/]+={0,2}$/.test(text) &&
    Buffer.from(text, "base64").toString().toLowerCase().includes(needle)
  );
}
