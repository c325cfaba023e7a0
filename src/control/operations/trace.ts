import type { Hold } from "../../engine/budget";
import type { Clock } from "../../engine/clock";
import type { Delivery } from "../../engine/message";
import { type Entry, MAX_TEXT_LENGTH, ownerOf, placeOf, textToKeep } from "../../realm/history";
import { type Life, livesOf } from "../../realm/lives";
import type { Realm } from "../../realm/realm";
import type { Trace, TraceEvent, Traces } from "../../shapes/traces";
import { Pace, QUEUE_UNITS } from "../../support/pace";
import { nextTurn } from "../../support/real-time";
import { isIdMeant, textHas } from "../../support/search";
import { readPage } from "./inspect";
import type { Scope } from "./scope";

const DEFAULT_LIMIT = 1000;
const LIFE_UNITS = 0.2;
/** As kept, in the JSON and in the reply. */
const COPIES_OF_A_TEXT = 3;
/** Of the memory for requests, so that others are still served. */
const SPARED_SHARE = 0.05;

export async function trace(
  { realm, passage: { hold } }: Scope,
  { search = "", id: exactId, limit = DEFAULT_LIMIT }: { search?: string; id?: string; limit?: number },
): Promise<Traces> {
  const { engine, history } = realm;
  // So that what has just fallen due is in the history.
  await engine.written();
  const fits = (id: string, text: string | undefined): boolean =>
    exactId !== undefined
      ? id === exactId
      : isIdMeant(id, search) || (text !== undefined && textHas(text, search));

  const lives = await livesOf(history.snapshot());
  const found = new Set<Life>();
  const pace = new Pace();
  for (const life of lives) {
    if (life.entries.some(({ id, text }) => fits(id, text)) || found.has(life.copyOf!)) found.add(life);
    if (pace.spend(LIFE_UNITS)) await nextTurn();
  }
  const { unrecorded, isCutShort } = await addFromQueues(
    realm,
    hold,
    lives,
    found,
    { search, exactId },
    fits,
    limit,
  );
  const all = [...unrecorded, ...lives.filter((life) => found.has(life) && isKnown(life))];
  const messages = all.slice(0, limit).map((life) => traceOf(life, engine.clock));
  const isWhole = !isCutShort && all.length <= limit && !messages.some(({ incomplete }) => incomplete);
  return { messages, complete: isWhole && !history.hasForgotten };
}

/** A request may name an id that no message has ever had. */
function isKnown({ text, entries }: Life): boolean {
  return text !== undefined || entries.some(({ type }) => type !== "refused");
}

/** The queues have the whole of each text, and messages older than the history. Returns those that it lacks. */
async function addFromQueues(
  { engine }: Realm,
  hold: Hold,
  lives: Life[],
  found: Set<Life>,
  { search, exactId }: { search: string; exactId: string | undefined },
  fits: (id: string, text: string) => boolean,
  limit: number,
): Promise<{ unrecorded: Life[]; isCutShort: boolean }> {
  const present = new Map(
    lives.filter(({ isOver }) => !isOver).map((life) => [`${life.place.namespace} ${life.id}`, life]),
  );
  const unrecorded: Life[] = [];
  const isFull = (): boolean =>
    unrecorded.length > limit || hold.share.freeBytes < hold.share.limitBytes * SPARED_SHARE;
  const pace = new Pace();
  for (const queue of engine.allQueues()) {
    if (pace.spend(QUEUE_UNITS + queue.contents.index.size)) await nextTurn();
    const place = placeOf(queue);
    const consider = ({ message: { id }, body }: Delivery): void => {
      if (!fits(id, body.text) || isFull()) return;
      const life = present.get(`${place.namespace} ${id}`);
      if (life) found.add(life);
      if (life?.text !== undefined) return;
      const text = textToKeep(body.text);
      hold.add(Buffer.byteLength(text) * COPIES_OF_A_TEXT);
      if (life) life.text = text;
      else unrecorded.push({ id, place, text, entries: [], isOver: false });
    };
    const exact = exactId === undefined ? undefined : queue.find(exactId);
    if (exact) queue.read([exact]).forEach(consider);
    let cursor = exactId === undefined ? "0" : undefined;
    while (cursor !== undefined && !isFull() && !queue.isDeleted) {
      const page = readPage(queue, { cursor, search, limit: DEFAULT_LIMIT });
      page.messages.forEach(consider);
      cursor = page.nextCursor;
      if (cursor !== undefined) await nextTurn();
    }
  }
  return { unrecorded, isCutShort: isFull() };
}

export function traceOf({ id, place, text = "", entries, copyOf }: Life, clock: Clock): Trace {
  const { protocol, account } = ownerOf(place);
  return {
    id,
    protocol,
    account,
    queue: place.name,
    text: text.slice(0, MAX_TEXT_LENGTH),
    copyOf: copyOf?.id,
    truncated: text.length > MAX_TEXT_LENGTH || undefined,
    incomplete: entries[0]?.type !== "sent" || undefined,
    events: entries.map((entry) => eventOf(entry, clock)),
  };
}

function eventOf(
  { type, time, place, cause, dequeueCount, hiddenMs, more }: Entry,
  clock: Clock,
): TraceEvent {
  const hides = type === "sent" || type === "received" || type === "updated" || type === "released";
  return {
    type,
    time: new Date(clock.toCalendar(time)).toISOString(),
    queue: place.name,
    client: cause?.client || undefined,
    operation: cause?.operation,
    request: cause?.request,
    fault: cause?.fault?.id,
    faultEffect: cause?.fault?.effect,
    dequeueCount: dequeueCount || undefined,
    hiddenMs: (hides && hiddenMs) || undefined,
    from: more?.from?.name,
    previousId: more?.previousId,
    subscriber: more?.push?.subscriber,
    outcome: (more?.refusal ?? more?.push)?.outcome,
    reason: more?.refusal?.reason,
  };
}
