import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { ServerInfo } from "../../api/schemas";
import { timeOfDay } from "../../kit/history/wording";
import type { RequestInfo, Transactions } from "../../kit/history/schemas";
import { plural } from "../../util/plural";
import { call } from "../api";
import { protocolOf, type ScreenProps } from "../connection";
import { useLoaded } from "../loading";
import { Checkbox } from "../parts/forms";
import { Table } from "../parts/table";
import { ErrorMessage } from "../parts/task";
import { hrefTo, setParams, useTitle } from "../route";
import { number } from "../text";

const MAX_ROWS = 200;

export function RequestsScreen({ server, params }: ScreenProps): JSX.Element {
  useTitle("Requests");
  const [pausedAt, setPausedAt] = useState<number>();
  const isRefusedOnly = params.has("refused");
  const { data, error, isCurrent } = useLoaded(String(isRefusedOnly), pausedAt ?? server.changes, () =>
    Promise.all([loadRequests(isRefusedOnly), call("getTransactions", {})]),
  );
  const [requests = [], transactions] = data ?? [];
  const calls = groupRetries(requests).filter(
    (attempts) => !isRefusedOnly || attempts.some(({ outcome }) => outcome !== "OK"),
  );
  return (
    <>
      <div class="title-row">
        <h1>Requests</h1>
        <div class="buttons">
          <Checkbox
            label="Refused only"
            checked={isRefusedOnly}
            onChange={() => setParams({ refused: isRefusedOnly ? "" : "1" })}
          />
          <button onClick={() => setPausedAt(pausedAt === undefined ? server.changes : undefined)}>
            {pausedAt === undefined ? "Pause" : "Follow"}
          </button>
        </div>
      </div>
      <ErrorMessage message={error} />
      <div class="columns">
        <div>
          <Table
            label="Requests"
            headings={["Time (UTC)", "Operation", "Queue", "Outcome", "Client"]}
            isStacked
            empty={
              !isCurrent
                ? "Looking…"
                : isRefusedOnly
                  ? "No request has been refused."
                  : "No requests yet. What this page does is not counted."
            }
          >
            {calls.slice(0, MAX_ROWS).map((attempts) => (
              <CallRow info={server.info} key={attempts[0]!.id} attempts={attempts} />
            ))}
          </Table>
          {calls.length > MAX_ROWS && <p class="muted">These are the latest {MAX_ROWS} calls.</p>}
        </div>
        {transactions && transactions.total > 0 && <TransactionCounts {...transactions} />}
      </div>
    </>
  );
}

/** The server keeps refusals apart, and for longer. The other requests show whether a retry then succeeded. */
async function loadRequests(withOldRefusals: boolean): Promise<RequestInfo[]> {
  const refusals = withOldRefusals ? await call("listRequests", { refused: true }) : [];
  const latest = await call("listRequests", {});
  return [...refusals.filter(({ id }) => id < (latest[0]?.id ?? 0)), ...latest];
}

function CallRow({ info, attempts }: { info: ServerInfo; attempts: RequestInfo[] }): JSX.Element {
  const { time, protocol, account, operation, queue, client, worker } = attempts[0]!;
  const isDenied = attempts.some(({ status }) => status === 401 || status === 403);
  const showsAccount = account !== "" && (isDenied || account !== protocolOf(info, protocol).accounts[0]);
  return (
    <tr>
      <td class="figure muted whole">{timeOfDay(time)}</td>
      <td class="whole lead">
        {protocol !== info.protocols[0]!.name && <span class="tag">{protocolOf(info, protocol).title}</span>}
        {operation}
      </td>
      <td class="name">
        {queue}
        {showsAccount && <div class="muted">account {account}</div>}
      </td>
      <td class="outcome">
        <Outcome info={info} request={attempts.at(-1)!} />
        {attempts.length > 1 && (
          <details>
            <summary>{attempts.length} attempts</summary>
            <ol>
              {attempts.map((request) => (
                <li key={request.id}>
                  <time class="figure muted">{timeOfDay(request.time)}</time>{" "}
                  <Outcome info={info} request={request} />
                </li>
              ))}
            </ol>
          </details>
        )}
      </td>
      <td class={worker ? "muted whole" : "muted whole minor"}>{worker ?? client}</td>
    </tr>
  );
}

function Outcome({ info, request }: { info: ServerInfo; request: RequestInfo }): JSX.Element {
  const { status, outcome, reason, messages, messageIds, fault } = request;
  const notes = [
    reason,
    messages !== undefined && plural(messages, "message"),
    fault && !reason && `hit by fault rule ${fault}`,
  ];
  return (
    <>
      <span class={outcome === "OK" ? "good" : "bad"}>
        {(!protocolOf(info, request.protocol).lacksStatus && status) || ""} {outcome}
      </span>{" "}
      <span class="muted">{notes.filter(Boolean).join(", ")}</span>
      {messageIds?.length === 1 && (
        <a class="tag after" href={hrefTo("/trace", { search: messageIds[0]! })}>
          trace
        </a>
      )}
    </>
  );
}

function TransactionCounts({ total, emptyPolls, emptyPollShare, operations }: Transactions): JSX.Element {
  return (
    <aside>
      <p class="card padded">
        <strong>{plural(total, "transaction")}</strong>
        <br />
        <span class="muted">
          {plural(emptyPolls, "empty poll")}, {Math.round(emptyPollShare * 100)}% of all polls
        </span>
        <br />
        <span class="muted">
          A transaction is a request that the real service would bill. That leaves out server errors,
          throttling and refused credentials. A large one may count as several. Where a service has no bill,
          each command counts as one. An empty poll is a receive that found nothing.
        </span>
      </p>
      <Table label="Transactions" headings={["Operation", "#Count", "#Refused"]} empty="">
        {Object.entries(operations)
          .sort(([, a], [, b]) => b.count - a.count)
          .map(([name, { count, refused }]) => (
            <tr key={name}>
              <td class="operation">{name}</td>
              <td class="number">{number(count)}</td>
              <td class={refused > 0 ? "number bad" : "number muted"}>{number(refused)}</td>
            </tr>
          ))}
      </Table>
    </aside>
  );
}

/** The attempts of each call, the latest call first. */
function groupRetries(requests: RequestInfo[]): RequestInfo[][] {
  const calls = new Map<number, RequestInfo[]>();
  for (const request of requests) {
    const first = request.retryOf ?? request.id;
    calls.set(first, [...(calls.get(first) ?? []), request]);
  }
  return [...calls.values()].reverse();
}
