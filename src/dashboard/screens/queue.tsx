import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import type { MessageInfo, MessageState, Page, PageRequest, QueueInfo } from "../../control/shapes";
import { call } from "../api";
import { type Live, type Sample } from "../live";
import { useLoaded } from "../loading";
import { Charts } from "../parts/charts";
import { Problem, SearchBox } from "../parts/forms";
import { DecodeSwitch, MessageDialog, State, timeUntil } from "../parts/message";
import { addressOf, QueueActions } from "../parts/queue-actions";
import { Table } from "../parts/table";
import { hrefWith, setParams } from "../route";
import { fromBase64, number } from "../text";
import { serviceOf } from "./queues";

interface Props {
  live: Live;
  params: URLSearchParams;
}

const PAGE_SIZE = 50;
/** A multiple of four, so that the start of a base64 text still decodes. */
const PREVIEW_LENGTH = 400;

export function QueueScreen({
  live,
  params,
  history,
  queueKey,
}: Props & { history: Sample[]; queueKey: string }): JSX.Element {
  // A test may delete the queue and make it again, and that must not close a dialog that is being typed in.
  const lastSeen = useRef<QueueInfo>();
  const queue = (lastSeen.current = live.queues.get(queueKey) ?? lastSeen.current);
  if (!queue)
    return (
      <p class="card empty">
        There is no queue {queueKey.split("/").pop()} at the moment. <a href="#/">See all queues</a>
      </p>
    );
  const id = params.get("message");
  return (
    <>
      <div class="title-row">
        <h1>
          {queue.name} <small class="muted whole">{serviceOf(live.info, queue)}</small>
        </h1>
        <QueueActions live={live} queue={queue} />
      </div>
      <Charts history={history} present={live.queues} queueKey={queueKey} />
      <Filters queue={queue} params={params} />
      {live.queues.has(queueKey) ? (
        <Messages live={live} queue={queue} params={params} />
      ) : (
        <p class="card empty">This queue has been deleted.</p>
      )}
      {id && <MessageDialog key={id} live={live} queue={queue} id={id} isRaw={params.has("raw")} />}
    </>
  );
}

function Filters({ queue, params }: { queue: QueueInfo; params: URLSearchParams }): JSX.Element {
  const tab = (name: string, state: MessageState | ""): JSX.Element => (
    <a
      href={hrefWith({ state, after: "" })}
      aria-current={state === (params.get("state") ?? "") ? "true" : undefined}
    >
      {name} <span class="figure muted">{number(queue.counts[state || "total"] ?? 0)}</span>
    </a>
  );
  return (
    <div class="title-row">
      <nav aria-label="State">
        {tab("All", "")}
        {tab("Ready", "ready")}
        {tab("Delayed", "delayed")}
        {tab("Leased", "leased")}
      </nav>
      <div class="buttons">
        <DecodeSwitch isRaw={params.has("raw")} />
        <SearchBox
          label="Search text or id"
          value={params.get("search") ?? ""}
          onChange={(search) => setParams({ search, after: "" })}
        />
      </div>
    </div>
  );
}

function Messages({ live, queue, params }: Props & { queue: QueueInfo }): JSX.Element {
  // The cursors of all the pages so far, so that there is a way back.
  const cursors = params.get("after")?.split(".") ?? [];
  const request = {
    state: (params.get("state") as MessageState | null) ?? undefined,
    search: params.get("search") ?? undefined,
    cursor: cursors.at(-1),
  };
  const {
    data: page,
    error,
    isCurrent,
  } = useLoaded(JSON.stringify(request), `${live.connectedAt} ${queue.revision}`, (signal) =>
    fullPage(queue, request, signal),
  );
  if (error) return <Problem message={error} />;

  const hasGroups = page?.messages.some(({ group }) => group !== undefined);
  const nothing =
    queue.counts.total === 0
      ? "The queue is empty."
      : cursors.length > 0
        ? "No more messages."
        : "No message fits.";
  // A link that leads nowhere stays in place, so that it keeps the keyboard's focus.
  const pageLink = (name: string, after: string[] | undefined): JSX.Element => (
    <a class="button" aria-disabled={!after} href={hrefWith({ after: (after ?? cursors).join(".") })}>
      {name}
    </a>
  );
  return (
    <>
      <Table
        label="Messages"
        headings={["Text", "State", "#Dequeues", "#Expires in", ...(hasGroups ? ["Group"] : []), "Id"]}
        isStale={!isCurrent}
        empty={isCurrent ? nothing : "Looking…"}
      >
        {(page?.messages ?? []).map((message) => (
          <tr key={message.id}>
            <td class="preview">
              <a href={hrefWith({ message: message.id })}>
                <Preview message={message} isRaw={params.has("raw")} />
              </a>
            </td>
            <td>
              <State live={live} message={message} />
            </td>
            <td class="number">{number(message.dequeueCount)}</td>
            <td class="number">{message.expiresAt ? timeUntil(live, message.expiresAt) : "never"}</td>
            {hasGroups && <td class="whole">{message.group}</td>}
            <td class="muted">
              <code title={message.id}>{message.id.slice(0, 8)}</code>
            </td>
          </tr>
        ))}
      </Table>
      {(cursors.length > 0 || page?.nextCursor) && (
        <div class="buttons end">
          <span class="muted">Page {cursors.length + 1}</span>
          {pageLink("First", cursors.length > 0 ? [] : undefined)}
          {pageLink("Previous", cursors.length > 0 ? cursors.slice(0, -1) : undefined)}
          {pageLink("Next", isCurrent && page?.nextCursor ? [...cursors, page.nextCursor] : undefined)}
        </div>
      )}
    </>
  );
}

function Preview({
  message: { text, truncated },
  isRaw,
}: {
  message: MessageInfo;
  isRaw: boolean;
}): JSX.Element {
  const decoded = isRaw ? undefined : fromBase64(text, truncated);
  if (text.trim() === "") return <em class="muted">{text === "" ? "empty" : "white space"}</em>;
  return (
    <>
      {decoded !== undefined && <span class="tag">base64</span>}
      {decoded ?? text}
    </>
  );
}

/** The server looks through a bounded stretch at a time, so a search may take several requests to fill a page. */
async function fullPage(queue: QueueInfo, request: PageRequest, signal: AbortSignal): Promise<Page> {
  const messages: MessageInfo[] = [];
  let { cursor } = request;
  do {
    const page = await call("listMessages", {
      ...addressOf(queue),
      ...request,
      cursor,
      limit: PAGE_SIZE - messages.length,
      maxTextLength: PREVIEW_LENGTH,
    });
    messages.push(...page.messages);
    cursor = page.nextCursor;
  } while (cursor !== undefined && messages.length < PAGE_SIZE && !signal.aborted);
  return { messages, nextCursor: cursor };
}
