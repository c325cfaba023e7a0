// What has happened to a message.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { QueueName } from "../../kit/queues/schemas";
import {
  detailsOf,
  folded,
  isMakingOfDuplicate,
  isServiceWork,
  timeOfDay,
  timeSince,
} from "../../kit/history/wording";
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
  const shown = events.filter((event, index) => !isMakingOfDuplicate(event, events[index - 1]));
  const rows = shown.map((event, index) => (
    <li key={index} class={event.fault || event.type === "refused" ? "troubled" : undefined}>
      <time class="figure muted" dateTime={event.time} title={dateAndTime(event.time)}>
        {timeOfDay(event.time).slice(0, 8)} {timeSince(events[0]!, event)}
      </time>
      <b class={`key ${isDiscarded(event) ? "" : event.type}`}>
        {event.type === "given-up" ? "given up" : event.type}
      </b>
      <span>
        {detailsOf(event)}
        {event.type === "dead-lettered" && whyDeadLettered(shown.slice(0, index), event)}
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
          {isServiceWork(events[0] ?? {})
            ? "The service sent it while pushing"
            : "A worker sent it while holding"}{" "}
          <a href={hrefTo("/trace", { search: copyOf })}>{copyOf}</a>.
        </p>
      )}
      {incomplete && <p class="muted">Its earlier events are not known.</p>}
      <ol class="timeline" aria-label="Timeline">
        {isUnfolded ? rows : folded(rows, unfold)}
      </ol>
    </>
  );
}

/** The colour of success is for a message that a worker or a subscriber has finished. */
function isDiscarded({ type, client }: TraceEvent): boolean {
  return type === "deleted" && client === undefined;
}

function whyDeadLettered(earlier: TraceEvent[], { from }: TraceEvent): string {
  const count = earlier.findLast(({ type, queue }) => type === "received" && queue === from)?.dequeueCount;
  return count
    ? `. It was received ${plural(count, "time")} and never deleted, and ${from} allows no more.`
    : "";
}
