// A plain send from the control side, under the rules of SendMessage.
import { hash } from "node:crypto";
import type { Ledger } from "../../engine/ledger";
import { sizeOf } from "../../engine/message";
import { sizeOfMessage } from "./message-attributes";
import { isFifo, type SqsDraft, type SqsQueue } from "./model";
import { storeOnce } from "./deduplication";
import { SECOND } from "../../support/units";
import { invalid } from "../../shapes/errors";

/** An upper estimate, for the longest id and group. */
const DEDUPLICATION_MEMO_BYTES = 1500;

export function sendToSqs(ledger: Ledger, queue: SqsQueue, drafts: SqsDraft[]): number {
  let bytes = 0;
  for (const [index, draft] of drafts.entries()) {
    applyQueueRules(queue, draft, `messages[${index}]`);
    bytes += ledger.costOfMessage({ bodyBytes: sizeOf(draft.body), group: draft.options.group });
    if (draft.body.properties?.deduplicationId) bytes += DEDUPLICATION_MEMO_BYTES;
  }
  ledger.requireRoom(bytes);
  return ledger.allOrNothing(
    { messages: drafts },
    () => drafts.filter((draft) => storeOnce(queue, draft).isNew).length,
  );
}

function applyQueueRules(
  { name, attributes: { settings } }: SqsQueue,
  { body, options }: SqsDraft,
  place: string,
): void {
  const bytes = sizeOfMessage(body.text, body.properties?.attributes ?? []);
  if (bytes > Number(settings.MaximumMessageSize))
    throw invalid(
      place,
      `it has ${bytes} bytes, and the queue's MaximumMessageSize is ${settings.MaximumMessageSize}.`,
    );
  if (isFifo(name) && options.delayMs)
    throw invalid(
      `${place}.delay`,
      "a message in a FIFO queue cannot have a delay of its own. Set the queue's DelaySeconds.",
    );
  if (isFifo(name) || options.delayMs === undefined) options.delayMs = Number(settings.DelaySeconds) * SECOND;
  if (settings.ContentBasedDeduplication === "true" && body.properties?.deduplicationId === undefined)
    body.properties = { ...body.properties, deduplicationId: hash("sha256", body.text) };
}
