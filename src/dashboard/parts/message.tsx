// The dialog of one message.
import type { JSX } from "preact";
import type { MessageInfo } from "../../kit/queues/schemas";
import { call } from "../api";
import type { QueueProps } from "../connection";
import { useLoaded } from "../loading";
import { hrefWith, setParams } from "../route";
import { dateAndTime, shortId } from "../text";
import { Action, Dialog } from "./dialogs";
import { type Property, Properties } from "./table";
import { State, timeUntil } from "./message-state";
import { DecodeSwitch, FullText, Preview } from "./message-text";
import { Move, SendBack } from "./moving";
import { addressOf, QueueLink } from "./names";
import { TimelineOf } from "./timeline";
import { ErrorMessage, useTask, type AsyncTask } from "./task";

type DialogProps = QueueProps & { id: string; isRaw: boolean; isQueueGone: boolean };
type ActionsProps = QueueProps & { message: MessageInfo; attempt: AsyncTask["attempt"]; close: () => void };

/** Opening and closing both add no step to the browser's history, so that Back always leads to another screen. */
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

export function MessageDialog({ server, queue, id, isRaw, isQueueGone }: DialogProps): JSX.Element {
  const loaded = useLoaded(id, `${server.connectedAt} ${queue.revision} ${isQueueGone}`, () =>
    call("getMessage", { ...addressOf(queue), id }),
  );
  const { data: message } = loaded;
  const isGone = isQueueGone || loaded.isGone === true;
  const { status, attempt } = useTask(`Make message ${shortId(id)} ready`);
  const content = (close: () => void): JSX.Element => (
    <>
      {isGone ? (
        <p class="warning" role="alert">
          This message is gone:{" "}
          {isQueueGone ? `${queue.name} has been deleted` : `it is not in ${queue.name} any more`}.
        </p>
      ) : (
        <ErrorMessage message={loaded.error} />
      )}
      {message && <Properties properties={propertiesOf({ server, queue }, message, isGone)} />}
      {message && <FullText message={message} isRaw={isRaw} />}
      <TimelineOf server={server} queue={queue} id={id} />
      {status}
      <div class="buttons end">
        {message && <DecodeSwitch isRaw={isRaw} />}
        {message && !isGone && <Actions {...{ server, queue, message, attempt, close }} />}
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

function Actions({ server, queue, message, attempt, close }: ActionsProps): JSX.Element {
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
      <Move server={server} queue={queue} message={message} onDone={close} />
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

function propertiesOf({ server, queue }: QueueProps, message: MessageInfo, isGone: boolean): Property[] {
  const { expiresAt, blockedBy, deadLetteredFrom: source, deadLetteredFromRegion, attributes = {} } = message;
  const expiry = expiresAt ? `${dateAndTime(expiresAt)}, in ${timeUntil(server, expiresAt)}` : "never";
  const whileThere: Property[] = [
    ["State", <State server={server} message={message} />],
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
    ...(isGone ? [["State", <span class="key gone">gone</span>] satisfies Property] : whileThere),
    ["Inserted", dateAndTime(message.insertedAt)],
    ["Dequeue count", message.dequeueCount],
    [
      "Dead-lettered from",
      source && (
        <QueueLink server={server} queue={{ ...queue, name: source, region: deadLetteredFromRegion }} />
      ),
    ],
    ["Priority", message.priority],
    ["Time to run", message.ttr],
    ["Group", message.group],
    ["Deduplication id", message.deduplicationId],
    ...Object.entries(attributes).map(([name, value]): Property => [
      `${name} (${value.DataType})`,
      value.StringValue ?? value.BinaryValue,
    ]),
  ];
}
