import { type Delivery, isHidden, type Message } from "../../engine/message";
import type { Queue } from "../../engine/queue";
import { WorkSlicer, type Slices } from "../../util/slices";
import { END_OF_TIME, KIB, MIB } from "../../util/units";
import type { ProtocolName } from "../../protocols/parts";
import { ControlError, invalid } from "../../util/control-error";
import type { MessageInfo, Page, PageRequest, QueueInfo, QueueName, QueueSettings } from "./schemas";
import { Matcher, type Searched, searchedOf } from "./match";
import { findQueue, type QueueInput, type Scope, type Account, accountsOf } from "../scope";

export interface MessageInput extends QueueInput {
  id: string;
}

// Each page does a bounded amount of work, so that looking never holds up the queues.
const DEFAULT_PAGE_MESSAGES = 100;
const MAX_ENTRIES_SCANNED = 100_000;
const MAX_BYTES_READ = 4 * MIB;
const MAX_SEARCHED = { messages: 2000, bytes: 512 * KIB };

export function* listQueues(scope: Scope): Slices<QueueInfo[]> {
  const listed = accountsOf(scope).map((account) => ({ account, queues: [...account.queues.list()] }));
  const infos: QueueInfo[] = [];
  const slicer = new WorkSlicer();
  for (const { account, queues } of listed) {
    for (const queue of queues) {
      infos.push(queueInfo(scope, account, queue));
      if (slicer.spend()) yield;
    }
  }
  return infos;
}

export function getQueue(scope: Scope, input: QueueInput): QueueInfo {
  const { account, queue } = findQueue(scope, input);
  return queueInfo(scope, account, queue);
}

export function getQueueSettings(scope: Scope, input: QueueInput): QueueSettings {
  const { account, queue } = findQueue(scope, input);
  const { deadLetterQueue, policy } = queue;
  const linkTo = ({ name, region }: Queue, source: Queue): QueueSettings["deadLetterSources"][0] => ({
    name,
    region,
    maxReceives: source.policy.deadLetter!.maxReceives,
  });
  return {
    settings: { ...account.adapter.describeQueue(queue) },
    deadLetterQueue: deadLetterQueue && linkTo(deadLetterQueue, queue),
    deadLetterSources: [...account.queues.list()]
      .filter((other) => other.deadLetterQueue === queue)
      .map((source) => linkTo(source, source)),
    retentionMs: Number.isFinite(policy.retentionMs) ? policy.retentionMs : undefined,
    pausedUntil: queue.isPaused
      ? new Date(scope.sandbox.engine.clock.toCalendar(policy.pausedUntil!)).toISOString()
      : undefined,
  };
}

export function listMessages(scope: Scope, input: QueueInput & PageRequest): Page {
  const { account, queue } = findQueue(scope, input);
  const [finder, searcher] = [input.find?.trim(), input.search].map((one) =>
    one ? new Matcher(one) : undefined,
  );
  const searched = (delivery: Delivery): Searched => searchedOf(account.adapter, delivery);
  const fits = (delivery: Delivery): boolean =>
    [finder, searcher].every((matcher) => matcher?.fits(searched(delivery)) ?? true);
  const { messages, nextCursor } = readPage(queue, input, (finder ?? searcher) && fits);
  const blockerOf = blockersIn(queue);
  return {
    messages: messages.map((delivery) => ({
      ...messageInfo(scope, account, queue, delivery, input.maxTextLength),
      blockedBy: blockerOf(delivery.message),
      match: finder?.matchIn(searched(delivery)),
    })),
    nextCursor,
  };
}

export function getMessage(scope: Scope, input: MessageInput): MessageInfo {
  const { account, queue } = findQueue(scope, input);
  const [delivery] = queue.read([findMessage(queue, input.id)]);
  if (!delivery) throw new ControlError("NotFound", `Message ${input.id} is damaged, and is set aside.`);
  return { ...messageInfo(scope, account, queue, delivery), blockedBy: blockersIn(queue)(delivery.message) };
}

/** Gives the id of the hidden message that a ready one waits behind, where groups are kept in order. */
function blockersIn(queue: Queue): (message: Message) => string | undefined {
  const { delayed, leased } = queue.counts();
  const firstHidden = new Map<string | undefined, Message>();
  let unseen = delayed + leased;
  let scanned = 0;
  for (const message of queue.isHeldBack ? queue.arrivedAfter(0) : []) {
    if (unseen === 0 || ++scanned > MAX_ENTRIES_SCANNED) break;
    if (!isHidden(message)) continue;
    unseen--;
    if (!firstHidden.has(message.group)) firstHidden.set(message.group, message);
  }
  return ({ state, group, sequence }) => {
    const blocker = firstHidden.get(group);
    return state === "ready" && blocker && blocker.sequence < sequence ? blocker.id : undefined;
  };
}

export function findMessage(queue: Queue, id: string): Readonly<Message> {
  const message = queue.find(id);
  if (!message)
    throw new ControlError("NotFound", `The queue "${queue.name}" has no message with the id ${id}.`, {
      reason: "no-such-message",
      queue: queue.name,
      messageId: id,
    });
  return message;
}

/** In order of arrival. The cursor is the sequence number of the last message that was looked at. */
export function readPage(
  queue: Queue,
  { cursor = "0", limit = DEFAULT_PAGE_MESSAGES, state }: Pick<PageRequest, "cursor" | "limit" | "state">,
  fits?: (delivery: Delivery) => boolean,
): Page<Delivery> {
  if (!/^\d{1,15}$/.test(cursor)) throw invalid("cursor", "it must be the nextCursor of a page.");
  const most = fits ? MAX_SEARCHED : { messages: limit, bytes: MAX_BYTES_READ };
  const candidates: Message[] = [];
  let last = 0;
  let scanned = 0;
  let bytes = 0;
  let isCutShort = false;
  for (const message of queue.arrivedAfter(Number(cursor))) {
    const isFull = candidates.length >= most.messages || bytes >= most.bytes;
    const isWanted = state === undefined || message.state === state;
    isCutShort = (isFull && isWanted) || ++scanned > MAX_ENTRIES_SCANNED;
    if (isCutShort) break;
    last = message.sequence;
    if (!isWanted) continue;
    candidates.push(message);
    bytes += message.bodyBytes;
  }
  const found = queue.read(candidates).filter((delivery) => fits?.(delivery) ?? true);
  if (found.length > limit)
    return { messages: found.slice(0, limit), nextCursor: String(found[limit - 1]!.message.sequence) };
  return { messages: found, nextCursor: isCutShort ? String(last) : undefined };
}

export function messageInfo(
  { sandbox }: Scope,
  { protocol, adapter }: Account,
  queue: Queue,
  delivery: Delivery,
  maxTextLength = Infinity,
): MessageInfo {
  const { message, body } = delivery;
  const own = Object.entries(adapter.describeMessage(delivery)).filter(
    ([field]) => field in protocol.shownFields,
  );
  const { clock } = sandbox.engine;
  const expiresAt = clock.toCalendar(queue.expiryOf(message));
  return {
    id: message.id,
    text: body.text.slice(0, maxTextLength),
    truncated: body.text.length > maxTextLength || undefined,
    state: message.state as MessageInfo["state"],
    dequeueCount: message.dequeueCount,
    insertedAt: new Date(clock.toCalendar(message.insertedAt)).toISOString(),
    visibleAt: new Date(clock.toCalendar(message.visibleAt)).toISOString(),
    expiresAt: expiresAt > END_OF_TIME ? null : new Date(expiresAt).toISOString(),
    deadLetteredFrom: body.origin,
    deadLetteredFromRegion: body.originRegion,
    ...Object.fromEntries(own),
  };
}

export function nameOf({ protocol, name }: Account, queue: Queue): QueueName {
  return { protocol: protocol.name as ProtocolName, account: name, name: queue.name, region: queue.region };
}

export function queueInfo({ kit, sandbox }: Scope, account: Account, queue: Queue): QueueInfo {
  const { ready, delayed, leased, buried } = queue.counts();
  const total = ready + delayed + leased + buried;
  return Object.assign(nameOf(account, queue), {
    counts: account.adapter.canBury
      ? { ready, delayed, leased, buried, total }
      : { ready, delayed, leased, total },
    activity: { ...kit.recorder.totalsOf(queue) },
    revision: `${queue.revision}.${sandbox.engine.clock.leadMs}`,
  });
}
