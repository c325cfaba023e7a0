import type { JSX } from "preact";
import type { MessageInfo } from "../../kit/queues/schemas";
import { roughDuration } from "../../util/duration";
import { type Live, messageTime } from "../live";

export function timeUntil(live: Live, time: string): string {
  return roughDuration(Math.max(0, Math.round((Date.parse(time) - messageTime(live)) / 1000)) * 1000);
}

function isHidden({ state }: MessageInfo): boolean {
  return state === "delayed" || state === "leased";
}

export function State({ live, message }: { live: Live; message: MessageInfo }): JSX.Element {
  const state = message.blockedBy ? "blocked" : message.state;
  return (
    <span class="whole">
      <span class={`key ${state}`}>{state}</span>{" "}
      {isHidden(message) && <span class="figure muted">{timeUntil(live, message.visibleAt)}</span>}
    </span>
  );
}
