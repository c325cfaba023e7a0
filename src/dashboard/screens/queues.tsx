import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { Finding } from "../../kit/history/schemas";
import type { QueueInfo } from "../../kit/queues/schemas";
import type { ServerInfo } from "../../api/schemas";
import { call } from "../api";
import { keyOf, type ServerState, type ScreenProps, STATES } from "../connection";
import { announce } from "../outcomes";
import { Charts } from "../parts/charts";
import { Copyable } from "../parts/copyable";
import { Action } from "../parts/dialogs";
import { FINDING_TITLES, findingsOf, PastFindings, useFindings } from "../parts/findings";
import { Field, SearchBox, type FormValues } from "../parts/forms";
import { hrefOfQueue, serviceOf } from "../parts/names";
import { Pager, Table } from "../parts/table";
import { hrefWith, setParams, useTitle } from "../route";
import { capitalized, number } from "../text";

const PAGE_SIZE = 100;
/** Puts tenant-9 before tenant-10. */
const collator = new Intl.Collator("en", { numeric: true });

export function QueuesScreen({ server, params }: ScreenProps): JSX.Element {
  const filter = params.get("filter") ?? "";
  const snippets = server.info.protocols.flatMap(({ snippets }) =>
    snippets.map((one) => <Copyable {...one} />),
  );
  const findings = useFindings(server);
  const [createdKey, setCreatedKey] = useState("");
  useTitle("Queues");
  return (
    <>
      <div class="title-row">
        <h1>Queues</h1>
        <div class="buttons">
          {server.queues.size > 0 && (
            <SearchBox
              label="Filter by name"
              value={filter}
              onChange={(value) => setParams({ filter: value, page: "" })}
            />
          )}
          <CreateQueue info={server.info} onCreated={setCreatedKey} />
        </div>
      </div>
      <PastFindings server={server} findings={findings} />
      {server.queues.size === 0 ? (
        <div class="card padded">
          <h2>No queues yet</h2>
          <p class="muted">Point an SDK here, and its queues appear as it creates them.</p>
          {snippets}
        </div>
      ) : (
        <>
          <Charts present={server.queues} />
          <QueueList server={server} params={params} findings={findings} createdKey={createdKey} />
          <details>
            <summary>How to connect</summary>
            {snippets}
          </details>
        </>
      )}
    </>
  );
}

/** The exact name first, then those that start with it, then the rest. */
function matchingQueues({ queues }: ServerState, filter: string): QueueInfo[] {
  const wanted = filter.trim().toLowerCase();
  const rankOf = (name: string): number => (name === wanted ? 0 : name.startsWith(wanted) ? 1 : 2);
  return [...queues]
    .filter(([, { name }]) => name.toLowerCase().includes(wanted))
    .map(([key, queue]) => ({ key, queue, rank: rankOf(queue.name.toLowerCase()) }))
    .sort((a, b) => a.rank - b.rank || collator.compare(a.key, b.key))
    .map(({ queue }) => queue);
}

/** Goes to the page that has this queue, without the filter if that hides it. */
function turnTo(server: ServerState, key: string, filter: string): void {
  const index = matchingQueues(server, filter).findIndex((queue) => keyOf(queue) === key);
  if (index < 0) return turnTo(server, key, "");
  setParams({ filter, page: index < PAGE_SIZE ? "" : String(Math.floor(index / PAGE_SIZE) + 1) });
}

interface ListProps extends ScreenProps {
  findings: Finding[];
  /** The queue that the user has just made, which is brought into sight once. */
  createdKey: string;
}

function QueueList({ server, params, findings, createdKey }: ListProps): JSX.Element {
  const arrivedKey = server.queues.has(createdKey) && createdKey;
  useEffect(() => void (arrivedKey && turnTo(server, arrivedKey, params.get("filter") ?? "")), [arrivedKey]);
  const showCreated = useMemo(() => {
    let hasShown = false;
    return (row: HTMLElement | null): void => {
      if (row && !hasShown) requestAnimationFrame(() => row.scrollIntoView({ block: "nearest" }));
      hasShown ||= row !== null;
    };
  }, [createdKey]);
  const queues = matchingQueues(server, params.get("filter") ?? "");
  const pages = Math.ceil(queues.length / PAGE_SIZE);
  const page = Math.max(1, Math.min(Math.floor(Number(params.get("page"))) || 1, pages));
  const linkTo = (other: number): string | undefined =>
    other === page || other < 1 || other > pages ? undefined : hrefWith({ page: String(other) });
  const states = STATES.filter((state) => queues.some(({ counts }) => counts[state] !== undefined));
  return (
    <>
      <Table
        label="Queues"
        headings={["Queue", ...states.map((state) => `#${capitalized(state)}`), "Service"]}
        isStacked
        empty="No queue has that in its name."
      >
        {queues.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE).map((queue) => (
          <tr key={keyOf(queue)} {...(keyOf(queue) === createdKey && { class: "created", ref: showCreated })}>
            <td class="name main">
              <a href={hrefOfQueue(queue)}>{queue.name}</a>
              {findingsOf(findings, queue).map(({ kind }) => (
                <span class="tag finding">{FINDING_TITLES[kind]}</span>
              ))}
            </td>
            {states.map((state) => (
              <CountCell label={capitalized(state)} count={queue.counts[state]} />
            ))}
            <td class="muted service">{serviceOf(server.info, queue)}</td>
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

function CountCell({ label, count }: { label: string; count: number | undefined }): JSX.Element {
  if (count === undefined) return <td class="number muted minor">–</td>;
  return (
    <td class={count ? "number" : "number muted"} data-label={label}>
      {number(count)}
    </td>
  );
}

function CreateQueue({
  info,
  onCreated,
}: {
  info: ServerInfo;
  onCreated: (key: string) => void;
}): JSX.Element {
  const owners = info.protocols.flatMap(({ name, accounts }) =>
    accounts.map((account) => ({ protocol: name, account })),
  );
  const create = async (values: FormValues): Promise<void> => {
    const queue = await call("createQueue", {
      queue: values("queue")!.trim(),
      ...owners[Number(values("owner") ?? 0)],
    });
    announce(`Created ${queue.name} in ${serviceOf(info, queue)}.`);
    onCreated(keyOf(queue));
  };
  return (
    <Action isPrimary label="New queue" title="New queue" submit="Create" run={create}>
      <Field label="Name">
        <input name="queue" required autocomplete="off" />
      </Field>
      {owners.length > 1 && (
        <Field label="Service">
          <select name="owner">
            {owners.map((owner, index) => (
              <option value={index}>{serviceOf(info, owner)}</option>
            ))}
          </select>
        </Field>
      )}
      {info.protocols.map(({ namingHint }) => namingHint && <p class="muted">{namingHint}</p>)}
    </Action>
  );
}
