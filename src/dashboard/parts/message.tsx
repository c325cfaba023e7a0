// The dialog of one message.
import type { JSX } from "preact";
import type { MessageInfo, QueueInfo } from "../../kit/queues/schemas";
import { call } from "../api";
import type { Live } from "../live";
import { useLoaded } from "../loading";
import { hrefWith, setParams } from "../route";
import { dateAndTime } from "../text";
import { Action, Dialog } from "./dialogs";
import { type Fact, Facts } from "./facts";
import { State, timeUntil } from "./message-state";
import { DecodeSwitch, FullText, Preview } from "./message-text";
import { Move, SendBack } from "./moving";
import { addressOf, QueueLink } from "./names";
import { TimelineOf } from "./timeline";
import { Problem, useWork, type Work } from "./work";

interface Props {
  live: Live;
  queue: QueueInfo;
}

/** Opening and closing both leave the history alone, so that Back always leads to another screen. */
export function MessageLink({ id, children }: { id: string; children: JSX.Element | string }): JSX.Element {
  const open = (event: MouseEvent): void => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    setParams({ message: id });
  };
  return (
    <a href={hrefWith({ message: id })} onClick={open}>
      {children}
    </a>
  );
}

export function MessageDialog({
  live,
  queue,
  id,
  isRaw,
  isQueueGone,
}: Props & { id: string; isRaw: boolean; isQueueGone: boolean }): JSX.Element {
  const loaded = useLoaded(id, `${live.connectedAt} ${queue.revision} ${isQueueGone}`, () =>
    call("getMessage", { ...addressOf(queue), id }),
  );
  const { data: message } = loaded;
  const isGone = isQueueGone || loaded.isGone === true;
  const { status, attempt } = useWork();
  const content = (close: () => void): JSX.Element => (
    <>
      {isGone ? (
        <p class="warning" role="alert">
          This message is gone:{" "}
          {isQueueGone ? `${queue.name} has been deleted` : `it is not in ${queue.name} any more`}.
        </p>
      ) : (
        <Problem message={loaded.error} />
      )}
      {message && <Facts facts={factsOf({ live, queue }, message, isGone)} />}
      {message && <FullText message={message} isRaw={isRaw} />}
      <TimelineOf live={live} queue={queue} id={id} />
      {status}
      <div class="buttons end">
        {message && <DecodeSwitch isRaw={isRaw} />}
        {message && !isGone && <Actions {...{ live, queue, message, attempt, close }} />}
        <button key="close" onClick={close}>
          Close
        </button>
      </div>
    </>
  );
  return (
    <Dialog title="Message" isWide onClose={() => setParams({ message: "" })}>
      {content}
    </Dialog>
  );
}

function Actions({
  live,
  queue,
  message,
  attempt,
  close,
}: Props & { message: MessageInfo; attempt: Work["attempt"]; close: () => void }): JSX.Element {
  const { id, state, deadLetteredFrom: source, deadLetteredFromRegion: region } = message;
  const address = addressOf(queue);
  const makeReady = (): Promise<unknown> =>
    state === "buried"
      ? call("kickMessages", { ...address, ids: [id] })
      : call("endLease", { ...address, id });
  return (
    <>
      {state !== "ready" && (
        <button onClick={() => attempt(makeReady)}>
          {{ buried: "Kick", delayed: "End delay", leased: "End lease" }[state]}
        </button>
      )}
      {source && (
        <SendBack queue={queue} sources={[{ name: source, region }]} message={message} onDone={close} />
      )}
      <Move live={live} queue={queue} message={message} onDone={close} />
      <Action
        label="Delete"
        title="Delete this message?"
        submit="Delete the message"
        isDestructive
        run={() => call("deleteMessage", { ...address, id }).then(close)}
      >
        <p class="quoted">
          <Preview message={message} />
        </p>
        <p>
          Message <code>{id}</code> in {queue.name} will not be delivered again.
        </p>
      </Action>
    </>
  );
}

function factsOf({ live, queue }: Props, message: MessageInfo, isGone: boolean): Fact[] {
  const { expiresAt, blockedBy, deadLetteredFrom: source, deadLetteredFromRegion, attributes = {} } = message;
  const expiry = expiresAt ? `${dateAndTime(expiresAt)}, in ${timeUntil(live, expiresAt)}` : "never";
  const whileThere: Fact[] = [
    ["State", <State live={live} message={message} />],
    [
      "Waits behind",
      blockedBy && (
        <>
          <MessageLink id={blockedBy}>{blockedBy}</MessageLink>, a leased or delayed message of its group
        </>
      ),
    ],
    ["Expires", expiry],
  ];
  return [
    ["Id", message.id],
    ...(isGone ? [["State", <span class="key gone">gone</span>] satisfies Fact] : whileThere),
    ["Inserted", dateAndTime(message.insertedAt)],
    ["Dequeue count", message.dequeueCount],
    [
      "Dead-lettered from",
      source && <QueueLink live={live} queue={{ ...queue, name: source, region: deadLetteredFromRegion }} />,
    ],
    ["Priority", message.priority],
    ["Time to run", message.ttr],
    ["Group", message.group],
    ...Object.entries(attributes).map(([name, value]): Fact => [
      `${name} (${value.DataType})`,
      value.StringValue ?? value.BinaryValue,
    ]),
  ];
}
