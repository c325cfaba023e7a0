import type { JSX } from "preact";
import type { QueueInfo } from "../../kit/queues/schemas";
import type { ServerInfo } from "../../api/schemas";
import { call } from "../api";
import type { Sample } from "../history";
import { keyOf, type Live } from "../live";
import { Charts } from "../parts/charts";
import { Connecting } from "../parts/connecting";
import { Action } from "../parts/dialogs";
import { FINDING_TITLES, useFindings } from "../parts/findings";
import { Field, SearchBox, type Values } from "../parts/forms";
import { hrefOfQueue, serviceOf } from "../parts/names";
import { Pager, Table } from "../parts/table";
import { hrefWith, setParams, useTitle } from "../route";
import { capitalized, number } from "../text";

const PAGE_SIZE = 100;
const STATES = ["ready", "delayed", "leased", "buried"] as const;
/** Puts tenant-9 before tenant-10. */
const collator = new Intl.Collator("en", { numeric: true });

export function QueuesScreen({
  live,
  history,
  params,
}: {
  live: Live;
  history: Sample[];
  params: URLSearchParams;
}): JSX.Element {
  const filter = params.get("filter") ?? "";
  useTitle("Queues");
  return (
    <>
      <div class="title-row">
        <h1>Queues</h1>
        <div class="buttons">
          {live.queues.size > 0 && (
            <SearchBox
              label="Filter by name"
              value={filter}
              onChange={(value) => setParams({ filter: value, page: "" })}
            />
          )}
          <CreateQueue info={live.info} />
        </div>
      </div>
      {live.queues.size === 0 ? (
        <div class="card padded">
          <h2>No queues yet</h2>
          <p class="muted">Point an SDK here, and its queues appear as it creates them.</p>
          <Connecting info={live.info} />
        </div>
      ) : (
        <>
          <Charts history={history} present={live.queues} />
          <QueueList live={live} queues={fitting(live, filter)} wantedPage={Number(params.get("page"))} />
          <details>
            <summary>How to connect</summary>
            <Connecting info={live.info} />
          </details>
        </>
      )}
    </>
  );
}

/** The exact name first, then those that start with it, then the rest. */
function fitting({ queues }: Live, filter: string): QueueInfo[] {
  const wanted = filter.trim().toLowerCase();
  const rankOf = (name: string): number => (name === wanted ? 0 : name.startsWith(wanted) ? 1 : 2);
  return [...queues]
    .filter(([, { name }]) => name.toLowerCase().includes(wanted))
    .map(([key, queue]) => ({ key, queue, rank: rankOf(queue.name.toLowerCase()) }))
    .sort((a, b) => a.rank - b.rank || collator.compare(a.key, b.key))
    .map(({ queue }) => queue);
}

function QueueList({
  live,
  queues,
  wantedPage,
}: {
  live: Live;
  queues: QueueInfo[];
  wantedPage: number;
}): JSX.Element {
  const findingsOf = useFindings(live);
  const pages = Math.ceil(queues.length / PAGE_SIZE);
  const page = Math.max(1, Math.min(Math.floor(wantedPage) || 1, pages));
  const linkTo = (other: number): string | undefined =>
    other === page || other < 1 || other > pages ? undefined : hrefWith({ page: String(other) });
  const states = STATES.filter((state) => queues.some(({ counts }) => counts[state] !== undefined));
  return (
    <>
      <Table
        label="Queues"
        headings={["Queue", ...states.map((state) => `#${capitalized(state)}`), "Service"]}
        empty="No queue has that in its name."
      >
        {queues.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE).map((queue) => (
          <tr key={keyOf(queue)}>
            <td class="name">
              <a href={hrefOfQueue(queue)}>{queue.name}</a>
              {findingsOf(queue).map(({ kind }) => (
                <span class="tag finding">{FINDING_TITLES[kind]}</span>
              ))}
            </td>
            {states
              .map((state) => queue.counts[state])
              .map((count) => (
                <td class={count ? "number" : "number muted"}>{count === undefined ? "–" : number(count)}</td>
              ))}
            <td class="muted whole">{serviceOf(live.info, queue)}</td>
          </tr>
        ))}
      </Table>
      {pages > 1 && (
        <Pager
          position={`Page ${page} of ${pages}`}
          links={{
            First: linkTo(1),
            Previous: linkTo(page - 1),
            Next: linkTo(page + 1),
            Last: linkTo(pages),
          }}
        />
      )}
    </>
  );
}

function CreateQueue({ info }: { info: ServerInfo }): JSX.Element {
  const places = info.protocols.flatMap(({ name, accounts }) =>
    accounts.map((account) => ({ protocol: name, account })),
  );
  const create = (values: Values): Promise<unknown> =>
    call("createQueue", { queue: values("queue")!.trim(), ...places[Number(values("place") ?? 0)] });
  return (
    <Action isPrimary label="New queue" title="New queue" submit="Create" run={create}>
      <Field label="Name">
        <input name="queue" required autocomplete="off" />
      </Field>
      {places.length > 1 && (
        <Field label="Service">
          <select name="place">
            {places.map((place, index) => (
              <option value={index}>{serviceOf(info, place)}</option>
            ))}
          </select>
        </Field>
      )}
      {info.protocols.map(({ namingHint }) => namingHint && <p class="muted">{namingHint}</p>)}
    </Action>
  );
}
