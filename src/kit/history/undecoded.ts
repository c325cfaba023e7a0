// The queue trigger of Azure Functions moves a text that it cannot decode to poison within the poll, under the poll's
// request id. That tells it from a worker that reads plain text and rejects a message at once.
import type { MessageHistory } from "./by-message";
import { MAX_TEXT_LENGTH, type RecordedEvent } from "./history";
import { isDotnetBase64 } from "../../util/base64";

const POISON = "-poison";

/** The deliveries that ended so. */
export function undecodedMessages(histories: MessageHistory[]): RecordedEvent[] {
  const poisoned = new Set<string>();
  for (const { entries } of histories) {
    const { type, cause, queueRef, text = "" } = entries[0]!;
    if (type === "sent" && cause?.callId && queueRef.name.endsWith(POISON) && !dotnetDecodes(text))
      poisoned.add(`${cause.callId} ${queueRef.name} ${text}`);
  }
  if (poisoned.size === 0) return [];
  return histories.flatMap(
    ({ entries, text }) =>
      entries.find(
        ({ type, cause, queueRef }) =>
          type === "received" && poisoned.has(`${cause?.callId} ${queueRef.name}${POISON} ${text}`),
      ) ?? [],
  );
}

/** History keeps only the start of a long text, so the length of that says nothing. */
function dotnetDecodes(text: string): boolean {
  return isDotnetBase64(text, text.length > MAX_TEXT_LENGTH);
}
