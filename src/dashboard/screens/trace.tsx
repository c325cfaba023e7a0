import type { JSX } from "preact";
import type { QueueName } from "../../kit/queues/schemas";
import type { Trace } from "../../kit/history/schemas";
import { call } from "../api";
import type { ServerState, ScreenProps } from "../connection";
import { useLoaded } from "../loading";
import { SearchBox } from "../parts/forms";
import { Preview } from "../parts/message-text";
import { hrefOfQueue, QueueLink, serviceOf } from "../parts/names";
import { Timeline } from "../parts/timeline";
import { ErrorMessage } from "../parts/task";
import { setParams, useTitle } from "../route";

const MAX_SHOWN = 25;
/** More are asked for than are shown, so that one with this very id is among them. */
const MAX_TRACES = 1000;
const ENDINGS = ["deleted", "expired", "cleared"];

export function TraceScreen({ server, params }: ScreenProps): JSX.Element {
  useTitle("Trace");
  const typed = params.get("search") ?? "";
  const search = typed.trim();
  const { data, error, isCurrent } = useLoaded(search, server.changes, async () =>
    search ? await call("trace", { search, limit: MAX_TRACES }) : undefined,
  );
  const traces = (data?.messages ?? [])
    .toReversed()
    .sort((a, b) => Number(b.id === search) - Number(a.id === search));
  const nothing = !search
    ? "Type a message's id, or some of its text, to see all that happened to it, even if it is gone."
    : !isCurrent
      ? "Looking…"
      : `No message has had this id or text${data?.complete === false ? ", as far back as the history goes" : ""}.`;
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
      {traces.length === 0 && !error && <p class="card empty">{nothing}</p>}
      {traces.slice(0, MAX_SHOWN).map((trace) => (
        <TraceCard
          key={`${trace.protocol} ${trace.account} ${trace.id}`}
          server={server}
          trace={trace}
          isStale={!isCurrent}
        />
      ))}
      {traces.length > MAX_SHOWN && (
        <p class="muted">More than {MAX_SHOWN} messages fit. Type more to narrow them down.</p>
      )}
    </>
  );
}

function TraceCard({
  server,
  trace,
  isStale,
}: {
  server: ServerState;
  trace: Trace;
  isStale: boolean;
}): JSX.Element {
  const queue = { protocol: trace.protocol, account: trace.account, name: trace.queue } as QueueName;
  const isGone = trace.events.some(({ type }) => ENDINGS.includes(type));
  return (
    <article class={isStale ? "card padded titled stale" : "card padded titled"}>
      <p class="quoted">
        <Preview message={trace} />
      </p>
      <p class="muted">
        {isGone ? "Gone from" : "In"} <QueueLink server={server} queue={queue} /> ·{" "}
        {serviceOf(server.info, queue)} · id{" "}
        {isGone ? trace.id : <a href={hrefOfQueue(queue, { message: trace.id })}>{trace.id}</a>}
      </p>
      <Timeline trace={trace} />
    </article>
  );
}
