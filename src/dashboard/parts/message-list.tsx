// A page of a queue's messages.
import type { JSX } from "preact";
import type { MessageInfo, MessageState, Page, PageRequest, QueueInfo } from "../../kit/queues/schemas";
import { call } from "../api";
import type { ServerState, QueueProps, ScreenProps } from "../connection";
import { useLoaded } from "../loading";
import { hrefWith } from "../route";
import { number, shortId } from "../text";
import { MessageLink } from "./message";
import { State, timeUntil } from "./message-state";
import { OtherMatch, Preview } from "./message-text";
import { addressOf } from "./names";
import { Pager, Table } from "./table";
import { ErrorMessage } from "./task";

const PAGE_SIZE = 50;
/** A multiple of four, so that the start of a base64 text still decodes. */
const PREVIEW_LENGTH = 400;

/** Each is shown if any message on the page has a value for it. A heading with "#" is over numbers. */
const OPTIONAL_COLUMNS: Record<
  string,
  (message: MessageInfo, server: ServerState) => string | number | undefined
> = {
  "#Priority": ({ priority }) => priority,
  "#Dequeues": ({ dequeueCount }) => number(dequeueCount),
  "#Expires in": ({ expiresAt }, server) => (expiresAt ? timeUntil(server, expiresAt) : undefined),
  Group: ({ group }) => group,
  "Dead-lettered from": ({ deadLetteredFrom }) => deadLetteredFrom,
};

export function MessageList({ server, queue, params }: ScreenProps & QueueProps): JSX.Element {
  // The cursors of all the pages so far, so that there is a way back.
  const cursors = params.get("after")?.split(".") ?? [];
  const request = {
    state: (params.get("state") as MessageState | null) ?? undefined,
    find: params.get("search") ?? undefined,
    cursor: cursors.at(-1),
  };
  const loaded = useLoaded(JSON.stringify(request), `${server.connectedAt} ${queue.revision}`, (signal) =>
    fullPage(queue, request, signal),
  );
  const { data: page, error, isCurrent } = loaded;
  if (error) return <ErrorMessage message={error} />;

  const messages = page?.messages ?? [];
  const isRaw = params.has("raw");
  const isFirst = cursors.length === 0;
  const columns = Object.entries(OPTIONAL_COLUMNS).filter(([, valueOf]) =>
    messages.some((message) => valueOf(message, server) !== undefined),
  );
  const nothing =
    queue.counts.total === 0 ? "The queue is empty." : isFirst ? "No message fits." : "No more messages.";
  const after = (wanted: string[]): string => hrefWith({ after: wanted.join(".") });
  return (
    <>
      <Table
        label="Messages"
        headings={["Text", "State", ...columns.map(([heading]) => heading), "Id"]}
        isStale={!isCurrent}
        empty={isCurrent ? nothing : "Looking…"}
      >
        {messages.map((message) => (
          <tr key={message.id}>
            <td class="preview">
              <MessageLink id={message.id}>
                <Preview message={message} isRaw={isRaw} />
              </MessageLink>
              <OtherMatch message={message} isRaw={isRaw} />
            </td>
            <td>
              <State server={server} message={message} />
            </td>
            {columns.map(([heading, valueOf]) => (
              <td class={heading.startsWith("#") ? "number" : "clipped"}>
                {valueOf(message, server) ?? "–"}
              </td>
            ))}
            <td class="muted whole">
              <code title={message.id}>{shortId(message.id)}</code>
            </td>
          </tr>
        ))}
      </Table>
      {(!isFirst || page?.nextCursor) && (
        <Pager
          position={`Page ${cursors.length + 1}`}
          links={{
            First: isFirst ? undefined : after([]),
            Previous: isFirst ? undefined : after(cursors.slice(0, -1)),
            Next: isCurrent && page?.nextCursor ? after([...cursors, page.nextCursor]) : undefined,
          }}
        />
      )}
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
