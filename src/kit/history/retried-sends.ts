import type { Cause } from "../../engine/events";
import type { MessageHistory } from "./by-message";
import type { RecordedEvent } from "./history";

/** The sends that stored a text which an earlier attempt of the same call had stored. */
export function retriedSends(histories: MessageHistory[]): RecordedEvent[] {
  const firstAttempts = new Map<Cause["sdkCall"], Map<string | undefined, Cause>>();
  const copies: RecordedEvent[] = [];
  for (const { entries } of histories) {
    const event = entries[0]!;
    const { type, cause, text } = event;
    if (type !== "sent" || !cause?.sdkCall?.hasLostReply) continue;
    const byText = firstAttempts.get(cause.sdkCall) ?? new Map<string | undefined, Cause>();
    firstAttempts.set(cause.sdkCall, byText);
    if (!byText.has(text)) byText.set(text, cause);
    if (byText.get(text) !== cause) copies.push(event);
  }
  return copies;
}
