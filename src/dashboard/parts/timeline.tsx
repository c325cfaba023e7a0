// What has happened to a message.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { QueueName } from "../../kit/queues/schemas";
import { detailsOf, folded, timeOfDay, timeSince } from "../../kit/history/wording";
import type { Trace, TraceEvent } from "../../kit/history/schemas";
import { plural } from "../../util/plural";
import { call } from "../api";
import type { ServerState } from "../connection";
import { useLoaded } from "../loading";
import { hrefTo } from "../route";
import { dateAndTime } from "../text";

export function TimelineOf({
  server,
  queue,
  id,
}: {
  server: ServerState;
  queue: QueueName;
  id: string;
}): JSX.Element {
  const { data } = useLoaded(id, server.changes, () => call("trace", { id }));
  const trace = data?.messages.findLast(
    (one) =>
      one.protocol === queue.protocol &&
      one.account === queue.account &&
      (one.id === id || one.events.some(({ previousId }) => previousId === id)),
  );
  return (
    <section class="titled">
      <h3>Timeline</h3>
      {trace ? (
        <Timeline trace={trace} />
      ) : (
        <p class="muted">{data ? "Nothing is known of its past." : "Looking…"}</p>
      )}
    </section>
  );
}

export function Timeline({ trace: { events, incomplete, copyOf } }: { trace: Trace }): JSX.Element {
  const [isUnfolded, setUnfolded] = useState(false);
  const rows = events.map((event, index) => (
    <li key={index} class={event.fault || event.type === "refused" ? "troubled" : undefined}>
      <time class="figure muted" dateTime={event.time} title={dateAndTime(event.time)}>
        {timeOfDay(event.time).slice(0, 8)} {timeSince(events[0]!, event)}
      </time>
      <b class={`key ${event.type}`}>{event.type}</b>
      <span>
        {detailsOf(withoutOwnCause(event))}
        {event.type === "dead-lettered" && whyDeadLettered(events.slice(0, index), event)}
      </span>
    </li>
  ));
  const unfold = (more: string): JSX.Element => (
    <li key="folded">
      <button class="small" onClick={() => setUnfolded(true)}>
        Show {more}
      </button>
    </li>
  );
  return (
    <>
      {copyOf && (
        <p class="muted">
          A worker sent it while holding <a href={hrefTo("/trace", { search: copyOf })}>{copyOf}</a>.
        </p>
      )}
      {incomplete && <p class="muted">Its earlier events are not known.</p>}
      <ol class="timeline" aria-label="Timeline">
        {isUnfolded ? rows : folded(rows, unfold)}
      </ol>
    </>
  );
}

/** For the server's own work, such as a push, the client only repeats the operation's name, so both are left out. */
function withoutOwnCause(event: TraceEvent): TraceEvent {
  const isOwn = event.client !== undefined && event.client === event.operation?.toLowerCase();
  return isOwn ? { ...event, client: undefined, operation: undefined } : event;
}

function whyDeadLettered(earlier: TraceEvent[], { from }: TraceEvent): string {
  const count = earlier.findLast(({ type, queue }) => type === "received" && queue === from)?.dequeueCount;
  return count
    ? `. It was received ${plural(count, "time")} and never deleted, which is all that ${from} allows.`
    : "";
}
