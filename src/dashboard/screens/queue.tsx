import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import type { Finding } from "../../kit/history/schemas";
import type { MessageState, QueueInfo } from "../../kit/queues/schemas";
import { call } from "../api";
import { keyOf, partsOfKey, queueAt, type QueueProps, type ScreenProps } from "../connection";
import { useLoaded } from "../loading";
import { Charts } from "../parts/charts";
import { Findings, findingsOf, PastFindings, useFindings } from "../parts/findings";
import { SearchBox } from "../parts/forms";
import { MessageDialog } from "../parts/message";
import { MessageList } from "../parts/message-list";
import { DecodeSwitch } from "../parts/message-text";
import { addressOf, serviceOf } from "../parts/names";
import { QueueActions } from "../parts/queue-actions";
import { Settings } from "../parts/settings";
import { hrefTo, hrefWith, setParams, useTitle } from "../route";
import { number } from "../text";

type QueueDetailsProps = ScreenProps & QueueProps & { isGone: boolean; findings: Finding[] };

export function QueueScreen({ queueKey, ...props }: ScreenProps & { queueKey: string }): JSX.Element {
  // A test may delete the queue and make it again, and that must not close a dialog that is being typed in.
  const lastSeen = useRef<QueueInfo>();
  const present = queueAt(props.server.queues, queueKey);
  const queue = (lastSeen.current = present ?? lastSeen.current);
  const name = queue?.name ?? partsOfKey(queueKey)[2] ?? queueKey;
  useTitle(name);
  const findings = useFindings(props.server);
  return (
    <>
      {queue ? (
        <Queue {...props} queue={queue} isGone={!present} findings={findings} />
      ) : (
        <p class="card empty">
          There is no queue {name} at the moment. <a href={hrefTo("/")}>See all queues</a>
        </p>
      )}
      {!present && <PastFindings server={props.server} findings={findings} queueKey={queueKey} />}
    </>
  );
}

function Queue({ server, params, queue, isGone, findings }: QueueDetailsProps): JSX.Element {
  const { data: settings } = useLoaded(keyOf(queue), server.changes, () =>
    call("getQueueSettings", addressOf(queue)),
  );
  const isRaw = params.has("raw");
  const id = params.get("message");
  return (
    <>
      <div class="title-row">
        <h1>
          {queue.name} <small class="muted whole">{serviceOf(server.info, queue)}</small>
        </h1>
        <QueueActions server={server} queue={queue} settings={settings} isOff={isGone} />
      </div>
      {isGone ? (
        <p class="card empty">
          This queue has been deleted. <a href={hrefTo("/")}>See all queues</a>
        </p>
      ) : (
        <>
          <Findings findings={findingsOf(findings, queue)} />
          {settings && <Settings server={server} queue={queue} settings={settings} />}
          <Charts present={server.queues} queueKey={keyOf(queue)} />
          <Filters queue={queue} params={params} />
          <MessageList server={server} queue={queue} params={params} />
        </>
      )}
      {id && (
        <MessageDialog key={id} server={server} queue={queue} id={id} isRaw={isRaw} isQueueGone={isGone} />
      )}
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
        {queue.counts.buried !== undefined && tab("Buried", "buried")}
      </nav>
      <div class="buttons">
        <DecodeSwitch isRaw={params.has("raw")} />
        <SearchBox
          label="Search messages"
          value={params.get("search") ?? ""}
          onChange={(search) => setParams({ search, after: "" })}
        />
      </div>
    </div>
  );
}
