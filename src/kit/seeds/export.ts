import { type Delivery, isHidden, type Message, type MessageSource } from "../../engine/message";
import type { Queue } from "../../engine/queue";
import { formatDuration } from "../../util/duration";
import { nextLoopTurn } from "../../util/real-time";
import { MIB } from "../../util/units";
import type { KitAdapter } from "../../protocols/kit-adapter";
import { MAIN, type ProtocolName } from "../../protocols/parts";
import { readPage } from "../queues/inspect";
import { findQueue, type QueueInput, type Scope, accountsOf, whenStored } from "../scope";
import type { ExportedSeed, MessageDescription, SeedQueue } from "./schemas";
import type { Page } from "../queues/schemas";
import { MAX_AGE_MS } from "./drafts";
import type { ExportPage, ExportRecord } from "./export-records";
import { entriesOf, withSection } from "./sections";

const PAGE_MESSAGES = 1000;
const PAGE_BODY_BYTES = MIB / 2;
/** A page's bodies, which may go one message past the limit, and their text on its way out. */
const PAGE_COST_BYTES = 8 * MIB;
const LISTED_MESSAGE_BYTES = 32;
const LISTED_QUEUE_BYTES = 500;

/** What a queue held when the export began. The bodies are read later, a page at a time. */
interface QueueSnapshot {
  adapter: KitAdapter;
  /** Looks afresh, since the queue may have been deleted or reloaded. */
  findQueue: () => Queue | undefined;
  messages: Readonly<Message>[];
  delaysMs: number[];
  damaged: number;
  listedAt: number;
}

/** All queues are listed in one step, so that no move or lease can show a message twice or change the order. */
export function exportSeed(
  scope: Scope,
  input: { messages?: boolean; records?: boolean },
): AsyncGenerator<ExportRecord> {
  const { clock, usage } = scope.sandbox.engine;
  const { messages: hasMessages = true } = input;
  scope.context.memory.take(usage.totals.queues * LISTED_QUEUE_BYTES);
  if (hasMessages)
    scope.context.memory.take(
      usage.totals.messages * LISTED_MESSAGE_BYTES + Math.min(PAGE_COST_BYTES, usage.totals.bodyBytes * 8),
    );
  const listedAt = clock.now();
  const outline: ExportedSeed = {};
  const listings = new Map<SeedQueue, QueueSnapshot>();
  for (const { protocol, adapter, name, isFirst, queues } of accountsOf(scope)) {
    const byName = new Map<string, SeedQueue | SeedQueue[]>();
    for (const queue of queues.list()) {
      const description: SeedQueue = adapter.describeQueue(queue);
      const namesakes = byName.get(queue.name);
      byName.set(queue.name, namesakes ? [namesakes, description].flat() : description);
      if (!hasMessages) continue;
      const messages = queue.inDeliveryOrder();
      const { delayed, leased, damaged } = queue.counts();
      if (messages.length + damaged === 0) continue;
      description.messages = [];
      const delaysMs =
        delayed + leased > 0 ? messages.map((message) => delayOf(queue, message, listedAt)) : [];
      const findQueue = (): Queue | undefined => queues.get(queue.name, queue.region);
      listings.set(description, { adapter, findQueue, messages, delaysMs, damaged, listedAt });
    }
    const location = { protocol: protocol.name as ProtocolName, account: isFirst ? undefined : name };
    if (byName.size > 0 || (isFirst && protocol === MAIN))
      withSection(outline, location, Object.fromEntries(byName));
  }
  return recordsOf(scope, outline, listings);
}

/** One page in order of arrival, for clients that want a single queue. */
export function exportMessages(
  scope: Scope,
  input: QueueInput & { cursor?: string },
): Page<MessageDescription> {
  const { account, queue } = findQueue(scope, input);
  const now = scope.sandbox.engine.clock.now();
  const { messages, nextCursor } = readPage(queue, { cursor: input.cursor, limit: PAGE_MESSAGES });
  return {
    messages: messages.map((delivery) =>
      describe(account.adapter, delivery, delayOf(queue, delivery.message, now), now),
    ),
    nextCursor,
  };
}

async function* recordsOf(
  scope: Scope,
  outline: ExportedSeed,
  byDescription: Map<SeedQueue, QueueSnapshot>,
): AsyncGenerator<ExportRecord> {
  // Listing, ordering and writing the outline each walk every queue, so requests are served between them.
  await nextLoopTurn();
  const listings = entriesOf(outline).flatMap(({ description }) => byDescription.get(description) ?? []);
  await nextLoopTurn();
  yield { outline };
  for (const listing of listings) {
    const pages = pagesOf(listing);
    for (let isLast = false; !isLast; await nextLoopTurn()) {
      const page = await whenStored(scope, () => pages.next().value);
      isLast = page.end !== undefined;
      yield page;
    }
  }
}

function* pagesOf({
  adapter,
  findQueue,
  messages,
  delaysMs,
  damaged,
  listedAt,
}: QueueSnapshot): Generator<ExportPage, ExportPage> {
  let page: MessageDescription[] = [];
  let bytes = 0;
  for (const [index, listed] of messages.entries()) {
    const { queue, message } = whereNow(findQueue(), listed);
    if (!queue || !message) continue;
    const [delivery] = queue.read([message]);
    if (delivery)
      page.push(describe(adapter, { message: listed, body: delivery.body }, delaysMs[index] ?? 0, listedAt));
    else damaged++;
    bytes += message.bodyBytes;
    if (page.length < PAGE_MESSAGES && bytes < PAGE_BODY_BYTES) continue;
    yield { messages: page };
    page = [];
    bytes = 0;
  }
  return { messages: page, end: { damaged } };
}

/** Follows it through any moves since it was listed. There is no message if it has been deleted. */
function whereNow(
  queue: MessageSource | undefined,
  listed: Message,
): { queue?: MessageSource; message?: Message } {
  let last = { queue, message: listed };
  while (last.message.successor) last = last.message.successor;
  const message = last.queue?.isDeleted ? undefined : last.queue?.find(last.message.id);
  return message?.sequence === last.message.sequence ? { queue: last.queue, message } : {};
}

/** No worker owns an exported lease, so the rest of it becomes a delay, which must end before the message expires. */
function delayOf(queue: Queue, message: Message, now: number): number {
  return isHidden(message) ? Math.min(message.visibleAt, queue.expiryOf(message) - 1) - now : 0;
}

function describe(adapter: KitAdapter, delivery: Delivery, delayMs: number, now: number): MessageDescription {
  const { insertedAt, dequeueCount } = delivery.message;
  return {
    text: delivery.body.text,
    delay: delayMs > 0 ? formatDuration(delayMs) : undefined,
    age: now > insertedAt ? formatDuration(Math.min(now - insertedAt, MAX_AGE_MS)) : undefined,
    dequeueCount: dequeueCount || undefined,
    ...adapter.describeMessage(delivery),
  };
}
