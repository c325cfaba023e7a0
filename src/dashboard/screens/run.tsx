// The story of an explored run, with a lane for each worker.
import type { JSX } from "preact";
import type { TimelineEntry } from "../../kit/history/schemas";
import { runTime, withoutRepeats } from "../../kit/history/wording";
import { plural } from "../../util/plural";
import { call } from "../api";
import type { ServerState } from "../connection";
import { useLoaded } from "../loading";
import { Table } from "../parts/table";
import { ErrorMessage } from "../parts/task";
import { useTitle } from "../route";

/** The test and the queue share a lane, since neither is under test. */
const BACKGROUND = "test and queue";
const laneOf = ({ actor }: TimelineEntry): string =>
  actor === "test" || actor === "queue" ? BACKGROUND : actor;

export function RunScreen({ server }: { server: ServerState }): JSX.Element {
  useTitle("Timeline");
  const { data, error } = useLoaded("timeline", server.changes, () => call("getTimeline", {}));
  const entries = withoutRepeats(data ?? []);
  const workers = [...new Set(entries.map(laneOf))].filter((lane) => lane !== BACKGROUND);
  const lanes = [BACKGROUND, ...workers.sort((a, b) => a.localeCompare(b, "en", { numeric: true }))];
  const marked = entries.filter(({ fault }) => fault).length;
  return (
    <>
      <h1>
        Timeline{" "}
        {entries.length > 0 && (
          <small class="muted">{marked > 0 ? `${plural(marked, "line")} with a fault` : "no fault"}</small>
        )}
      </h1>
      <ErrorMessage message={error} />
      <div class="lanes">
        <Table
          label="Timeline"
          headings={["Time", ...lanes]}
          isStacked
          empty={data ? "There is no run to show. `queuestone explore --keep` leaves one open." : "Looking…"}
        >
          {entries.map((entry, index) => (
            <Row key={index} entry={entry} lanes={lanes} previous={entries[index - 1]} />
          ))}
        </Table>
      </div>
    </>
  );
}

function Row({
  entry,
  lanes,
  previous,
}: {
  entry: TimelineEntry;
  lanes: string[];
  previous?: TimelineEntry;
}): JSX.Element {
  const { atMs, actor, text, fault } = entry;
  const isLater = !previous || runTime(previous.atMs) !== runTime(atMs);
  return (
    <tr class={fault ? "faulted" : undefined}>
      <td class="figure muted whole">{isLater ? runTime(atMs) : null}</td>
      {lanes.map((lane) =>
        lane === laneOf(entry) ? (
          <td key={lane} class={lane === BACKGROUND ? "lane muted" : "lane"} data-label={actor}>
            {text}
            {fault && <span class="tag after">fault: {fault}</span>}
          </td>
        ) : (
          <td key={lane} class="lane" />
        ),
      )}
    </tr>
  );
}
