import type { JSX } from "preact";
import type { QueueName, ServerInfo } from "../../control/shapes";
import { plural } from "../../support/plural";
import { call } from "../api";
import { keyOf, type Live, protocolOf, type Sample } from "../live";
import { Charts } from "../parts/charts";
import { Connecting } from "../parts/connecting";
import { Action, Field, SearchBox, type Values } from "../parts/forms";
import { Table } from "../parts/table";
import { setParams } from "../route";
import { number } from "../text";

const MAX_ROWS = 200;

export function serviceOf(info: ServerInfo, { protocol, account, region }: Omit<QueueName, "name">): string {
  return [protocolOf(info, protocol).title, account, region].filter(Boolean).join(" · ");
}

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
  const queues = [...live.queues.values()]
    .filter(({ name }) => name.toLowerCase().includes(filter.toLowerCase()))
    .sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
  return (
    <>
      <div class="title-row">
        <h1>Queues</h1>
        <div class="buttons">
          {live.queues.size > 0 && (
            <SearchBox
              label="Filter by name"
              value={filter}
              onChange={(value) => setParams({ filter: value })}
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
          <Table
            label="Queues"
            headings={["Queue", "#Ready", "#Delayed", "#Leased", "Service"]}
            empty="No queue has that in its name."
          >
            {queues.slice(0, MAX_ROWS).map((queue) => (
              <tr key={keyOf(queue)}>
                <td class="name">
                  <a href={`#/queues/${keyOf(queue)}`}>{queue.name}</a>
                </td>
                {[queue.counts.ready, queue.counts.delayed, queue.counts.leased].map((count) => (
                  <td class={count > 0 ? "number" : "number muted"}>{number(count)}</td>
                ))}
                <td class="muted whole">{serviceOf(live.info, queue)}</td>
              </tr>
            ))}
          </Table>
          {queues.length > MAX_ROWS && (
            <p class="muted">
              These are the first {MAX_ROWS} of {plural(queues.length, "queue")}. The filter finds the rest.
            </p>
          )}
          <details>
            <summary>How to connect</summary>
            <Connecting info={live.info} />
          </details>
        </>
      )}
    </>
  );
}

function CreateQueue({ info }: { info: ServerInfo }): JSX.Element {
  const places = info.protocols.flatMap(({ name, accounts }) =>
    accounts.map((account) => ({ protocol: name, account })),
  );
  const create = (values: Values): Promise<unknown> =>
    call("createQueue", { queue: values("name")!.trim(), ...places[Number(values("place") ?? 0)] });
  return (
    <Action isPrimary label="New queue" title="New queue" submit="Create" run={create}>
      <Field label="Name">
        <input name="name" required autocomplete="off" />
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
