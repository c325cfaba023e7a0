import type { MemoryReservation } from "../../engine/budget";
import type { Clock } from "../../engine/clock";
import type { Delivery } from "../../engine/message";
import { type RecordedEvent, MAX_TEXT_LENGTH, ownerOf, queueRefOf, textToKeep } from "./history";
import { type MessageHistory, historiesOf } from "./by-message";
import type { Sandbox } from "../../sandbox/sandbox";
import type { Trace, TraceEvent, Traces } from "./schemas";
import { WorkSlicer, QUEUE_UNITS } from "../../util/slices";
import { nextLoopTurn } from "../../util/real-time";
import { isIdMeant, textHas } from "../../util/search";
import { readPage } from "../queues/inspect";
import type { Scope } from "../scope";

const DEFAULT_LIMIT = 1000;
const HISTORY_UNITS = 0.2;
/** As kept, in the JSON and in the reply. */
const COPIES_OF_A_TEXT = 3;
/** Of the memory for requests, so that others are still served. */
const SPARED_SHARE = 0.05;

export async function trace(
  { sandbox, kit, context: { memory } }: Scope,
  { search = "", id: exactId, limit = DEFAULT_LIMIT }: { search?: string; id?: string; limit?: number },
): Promise<Traces> {
  const { engine } = sandbox;
  const recorded = kit.recorder.history;
  // So that what has just fallen due is in the history.
  await engine.written();
  const fits = (id: string, text: string | undefined): boolean =>
    exactId !== undefined
      ? id === exactId
      : isIdMeant(id, search) || (text !== undefined && textHas(text, search));

  const histories = await historiesOf(recorded.snapshot());
  const found = new Set<MessageHistory>();
  const slicer = new WorkSlicer();
  for (const history of histories) {
    if (history.entries.some(({ id, text }) => fits(id, text)) || found.has(history.copyOf!))
      found.add(history);
    if (slicer.spend(HISTORY_UNITS)) await nextLoopTurn();
  }
  const { unrecorded, isCutShort } = await addFromQueues(
    sandbox,
    memory,
    histories,
    found,
    { search, exactId },
    fits,
    limit,
  );
  const all = [...unrecorded, ...histories.filter((history) => found.has(history) && isKnown(history))];
  const messages = all.slice(0, limit).map((history) => traceOf(history, engine.clock));
  const isWhole = !isCutShort && all.length <= limit && !messages.some(({ incomplete }) => incomplete);
  return { messages, complete: isWhole && !recorded.hasForgotten };
}

/** A request may name an id that no message has ever had. */
function isKnown({ text, entries }: MessageHistory): boolean {
  return text !== undefined || entries.some(({ type }) => type !== "refused");
}

/** The queues have the whole of each text, and messages older than the history. Returns those that it lacks. */
async function addFromQueues(
  { engine }: Sandbox,
  memory: MemoryReservation,
  histories: MessageHistory[],
  found: Set<MessageHistory>,
  { search, exactId }: { search: string; exactId: string | undefined },
  fits: (id: string, text: string) => boolean,
  limit: number,
): Promise<{ unrecorded: MessageHistory[]; isCutShort: boolean }> {
  const present = new Map(
    histories
      .filter(({ isOver }) => !isOver)
      .map((history) => [`${history.queueRef.namespace} ${history.id}`, history]),
  );
  const unrecorded: MessageHistory[] = [];
  const isFull = (): boolean =>
    unrecorded.length > limit || memory.pool.freeBytes < memory.pool.limitBytes * SPARED_SHARE;
  const slicer = new WorkSlicer();
  for (const queue of engine.allQueues()) {
    if (slicer.spend(QUEUE_UNITS + queue.contents.index.size)) await nextLoopTurn();
    const queueRef = queueRefOf(queue);
    const consider = ({ message: { id }, body }: Delivery): void => {
      if (!fits(id, body.text) || isFull()) return;
      const history = present.get(`${queueRef.namespace} ${id}`);
      if (history) found.add(history);
      if (history?.text !== undefined) return;
      const text = textToKeep(body.text);
      memory.add(Buffer.byteLength(text) * COPIES_OF_A_TEXT);
      if (history) history.text = text;
      else unrecorded.push({ id, queueRef, text, entries: [], isOver: false });
    };
    const exact = exactId === undefined ? undefined : queue.find(exactId);
    if (exact) queue.read([exact]).forEach(consider);
    let cursor = exactId === undefined ? "0" : undefined;
    while (cursor !== undefined && !isFull() && !queue.isDeleted) {
      const page = readPage(queue, { cursor, search, limit: DEFAULT_LIMIT });
      page.messages.forEach(consider);
      cursor = page.nextCursor;
      if (cursor !== undefined) await nextLoopTurn();
    }
  }
  return { unrecorded, isCutShort: isFull() };
}

export function traceOf({ id, queueRef, text = "", entries, copyOf }: MessageHistory, clock: Clock): Trace {
  const { protocol, account } = ownerOf(queueRef);
  return {
    id,
    protocol,
    account,
    queue: queueRef.name,
    text: text.slice(0, MAX_TEXT_LENGTH),
    copyOf: copyOf?.id,
    truncated: text.length > MAX_TEXT_LENGTH || undefined,
    incomplete: entries[0]?.type !== "sent" || undefined,
    events: entries.map((entry) => eventOf(entry, clock)),
  };
}

function eventOf(
  { type, time, queueRef, cause, dequeueCount, hiddenMs, details }: RecordedEvent,
  clock: Clock,
): TraceEvent {
  const hides = type === "sent" || type === "received" || type === "updated" || type === "released";
  return {
    type,
    time: new Date(clock.toCalendar(time)).toISOString(),
    queue: queueRef.name,
    client: cause?.client || undefined,
    worker: cause?.worker,
    operation: cause?.operation,
    request: cause?.request,
    fault: cause?.fault?.id,
    faultEffect: cause?.fault?.effect,
    dequeueCount: dequeueCount || undefined,
    hiddenMs: (hides && hiddenMs) || undefined,
    from: details?.from?.name,
    previousId: details?.previousId,
    subscriber: details?.push?.subscriber,
    outcome: (details?.refusal ?? details?.push)?.outcome,
    reason: details?.refusal?.reason,
  };
}
