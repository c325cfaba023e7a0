import type { JSX } from "preact";
import type { MessageInfo, QueueInfo } from "../../control/shapes";
import { roughDuration } from "../../support/duration";
import { call } from "../api";
import { type Live, messageTime } from "../live";
import { useLoaded } from "../loading";
import { setParams } from "../route";
import { dateAndTime, fromBase64, prettyJson } from "../text";
import { Copyable } from "./copyable";
import { Action, Dialog, Problem, Tick, useWork } from "./forms";
import { addressOf, Move } from "./queue-actions";

export function timeUntil(live: Live, time: string): string {
  return roughDuration(Math.max(0, Math.round((Date.parse(time) - messageTime(live)) / 1000)) * 1000);
}

export function State({
  live,
  message: { state, visibleAt },
}: {
  live: Live;
  message: MessageInfo;
}): JSX.Element {
  return (
    <span class="whole">
      <span class={`key ${state}`}>{state}</span>{" "}
      {state !== "ready" && <span class="figure muted">{timeUntil(live, visibleAt)}</span>}
    </span>
  );
}

export function DecodeSwitch({ isRaw }: { isRaw: boolean }): JSX.Element {
  return <Tick label="Decode" checked={!isRaw} onChange={() => setParams({ raw: isRaw ? "" : "1" })} />;
}

export function MessageDialog({
  live,
  queue,
  id,
  isRaw,
}: {
  live: Live;
  queue: QueueInfo;
  id: string;
  isRaw: boolean;
}): JSX.Element {
  const address = { ...addressOf(queue), id };
  const { data: message, error: loadError } = useLoaded(id, `${live.connectedAt} ${queue.revision}`, () =>
    call("getMessage", address),
  );
  const { error, attempt } = useWork();
  const content = (close: () => void): JSX.Element => (
    <>
      <Problem message={loadError} />
      {message && <Details live={live} message={message} isRaw={isRaw} />}
      {error}
      <div class="buttons end">
        {message && <DecodeSwitch isRaw={isRaw} />}
        {message && (
          <button
            aria-disabled={message.state === "ready"}
            onClick={() => attempt(() => call("endLease", address))}
          >
            {message.state === "delayed" ? "End delay" : "End lease"}
          </button>
        )}
        {message && (
          <Move live={live} queue={queue} id={id} label="Move" title="Move this message" onDone={close} />
        )}
        {message && (
          <Action
            label="Delete"
            title="Delete this message?"
            submit="Delete the message"
            isDestructive
            run={() => call("deleteMessage", address).then(close)}
          >
            <p>It will not be delivered again.</p>
          </Action>
        )}
        <button key="close" onClick={close}>
          Close
        </button>
      </div>
    </>
  );
  return (
    <Dialog title="Message" isWide onClose={() => setParams({ message: "" })}>
      {content}
    </Dialog>
  );
}

function Details({
  live,
  message,
  isRaw,
}: {
  live: Live;
  message: MessageInfo;
  isRaw: boolean;
}): JSX.Element {
  const { text, expiresAt, attributes = {} } = message;
  const decoded = isRaw ? undefined : fromBase64(text);
  const pretty = isRaw ? undefined : prettyJson(decoded ?? text);
  const steps = [decoded !== undefined && "decoded from base64", pretty !== undefined && "indented"].filter(
    Boolean,
  );
  const facts: [string, JSX.Element | string | number | undefined][] = [
    ["Id", message.id],
    ["State", <State live={live} message={message} />],
    ["Dequeue count", message.dequeueCount],
    ["Inserted", dateAndTime(message.insertedAt)],
    ["Expires", expiresAt ? `${dateAndTime(expiresAt)}, in ${timeUntil(live, expiresAt)}` : "never"],
    ["Group", message.group],
    ...Object.entries(attributes).map(([name, value]): [string, string] => [
      `${name} (${value.DataType})`,
      value.StringValue ?? value.BinaryValue!,
    ]),
  ];
  return (
    <>
      <dl>{facts.map(([name, value]) => value !== undefined && [<dt>{name}</dt>, <dd>{value}</dd>])}</dl>
      <Copyable label={["Text", ...steps].join(", ")} text={pretty ?? decoded ?? text} />
    </>
  );
}
