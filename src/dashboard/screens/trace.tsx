import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { QueueName } from "../../kit/queues/schemas";
import type { Trace } from "../../kit/history/schemas";
import { describeCut, isGone, NOTHING_FOUND, notableGaps } from "../../kit/history/wording";
import { call } from "../api";
import type { ServerState, ScreenProps } from "../connection";
import { useLoaded } from "../loading";
import { SearchBox } from "../parts/forms";
import { DecodeSwitch, FullText, Preview } from "../parts/message-text";
import { hrefOfQueue, QueueLink, serviceOf } from "../parts/names";
import { Properties, type Property } from "../parts/table";
import { Timeline } from "../parts/timeline";
import { ErrorMessage } from "../parts/task";
import { setParams, useTitle } from "../route";

const MAX_SHOWN = 25;

export function TraceScreen({ server, params }: ScreenProps): JSX.Element {
  useTitle("Trace");
  const typed = params.get("search") ?? "";
  const search = typed.trim();
  const { data, error, isCurrent } = useLoaded(search, server.changes, async () =>
    search ? await call("trace", { search, limit: MAX_SHOWN }) : undefined,
  );
  const traces = (data?.messages ?? [])
    .toReversed()
    .sort((a, b) => Number(b.id === search) - Number(a.id === search));
  const nothing = !search
    ? "Type a message's id, or some of its text, to see all that happened to it, even if it is gone."
    : !isCurrent
      ? "Looking…"
      : NOTHING_FOUND;
  const gaps = notableGaps(isCurrent ? (data?.gaps ?? []) : [], traces.length > 0).map(({ kind, text }) => (
    <p key={kind} class="muted">
      {text}
      {kind === "limit" && " Type more to narrow them down."}
    </p>
  ));
  return (
    <>
      <div class="title-row">
        <h1>Trace</h1>
        <SearchBox
          label="A message's id or text"
          value={typed}
          onChange={(value) => setParams({ search: value })}
        />
      </div>
      <ErrorMessage message={error} />
      {traces.length > 0
        ? gaps
        : !error && (
            <div class="card empty">
              <p>{nothing}</p>
              {gaps}
            </div>
          )}
      {traces.map((trace) => (
        <TraceCard
          key={`${trace.protocol} ${trace.account} ${trace.id}`}
          server={server}
          trace={trace}
          isStale={!isCurrent}
          isRaw={params.has("raw")}
        />
      ))}
    </>
  );
}

function TraceCard({
  server,
  trace,
  isStale,
  isRaw,
}: {
  server: ServerState;
  trace: Trace;
  isStale: boolean;
  isRaw: boolean;
}): JSX.Element {
  const { id, protocol, account, region, queueDeleted, textUnknown } = trace;
  const queue = { protocol, account, region, name: trace.queue } as QueueName;
  const isOver = isGone(trace) || queueDeleted;
  // A data folder may have queues of a protocol that is off.
  const isServed = server.info.protocols.some(({ name }) => name === protocol);
  return (
    <article class={isStale ? "card padded titled stale" : "card padded titled"}>
      <p class="quoted">
        {textUnknown ? (
          <em class="muted">Its text is not known.</em>
        ) : (
          <Preview message={trace} isRaw={isRaw} />
        )}
      </p>
      <p class="muted">
        {isOver ? "Gone from" : "In"}{" "}
        {queueDeleted ? `${queue.name}, since deleted` : <QueueLink server={server} queue={queue} />} ·{" "}
        {serviceOf(server.info, queue)} · id{" "}
        {isOver || !isServed ? id : <a href={hrefOfQueue(queue, { message: id })}>{id}</a>}
      </p>
      {!textUnknown && <Content trace={trace} isRaw={isRaw} />}
      <Timeline trace={trace} />
    </article>
  );
}

/** It is decoded only once it is opened. */
function Content({ trace, isRaw }: { trace: Trace; isRaw: boolean }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const attributes = Object.entries(trace.attributes ?? {}).map(([name, value]): Property => [
    `${name} (${value.DataType})`,
    value.StringValue ?? value.BinaryValue,
  ]);
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>Full text</summary>
      {isOpen && (
        <div class="titled">
          {(trace.group !== undefined || attributes.length > 0) && (
            <Properties properties={[["Group", trace.group], ...attributes]} />
          )}
          {trace.truncated && <p class="warning">{describeCut(trace)}</p>}
          <FullText message={trace} isRaw={isRaw} />
          <DecodeSwitch isRaw={isRaw} />
        </div>
      )}
    </details>
  );
}
