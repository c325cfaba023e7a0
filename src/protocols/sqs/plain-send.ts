// A plain send from the control side, under the rules of SendMessage.
import { hash } from "node:crypto";
import { sizeOfMessage } from "./message-attributes";
import { isFifo, type SqsDraft, type SqsQueue } from "./model";
import { SECOND } from "../../util/units";
import { invalid } from "../../util/control-error";

/** An upper estimate, for the longest id and group. */
const DEDUPLICATION_MEMO_BYTES = 1500;

export function applySendersRules(
  { name, attributes: { settings } }: SqsQueue,
  draft: SqsDraft,
  place: string,
): void {
  const { body, options } = draft;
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
  if (body.properties?.deduplicationId) draft.memoBytes = DEDUPLICATION_MEMO_BYTES;
}
