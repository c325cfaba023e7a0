import type { JSX } from "preact";
import type { MessageInfo } from "../../kit/queues/schemas";
import { roughDuration } from "../../util/duration";
import { type ServerState, messageTime } from "../connection";

export function timeUntil(server: ServerState, time: string): string {
  return roughDuration(Math.max(0, Math.round((Date.parse(time) - messageTime(server)) / 1000)) * 1000);
}

export function State({ server, message }: { server: ServerState; message: MessageInfo }): JSX.Element {
  const state = message.blockedBy ? "blocked" : message.state;
  const isHidden = message.state === "delayed" || message.state === "leased";
  return (
    <span class="whole">
      <span class={`key ${state}`}>{state}</span>{" "}
      {isHidden && <span class="figure muted">{timeUntil(server, message.visibleAt)}</span>}
    </span>
  );
}
