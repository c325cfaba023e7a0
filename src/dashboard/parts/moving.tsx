// Moving one message, or all of a queue's.
import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { MessageInfo, MoveOptions, QueueInfo } from "../../kit/queues/schemas";
import { plural } from "../../util/plural";
import { call } from "../api";
import type { ServerState } from "../connection";
import { announce } from "../outcomes";
import { currentRoute } from "../route";
import { number } from "../text";
import { Action } from "./dialogs";
import { Field, Options, Checkbox, type FormValues } from "./forms";
import { addressOf } from "./names";

interface Props {
  queue: QueueInfo;
  /** Without it, all the queue's messages. */
  message?: MessageInfo;
  isOff?: boolean;
  onDone?: () => void;
}

type SendBackProps = Props & { sources: { name: string; region?: string }[] };

const UNREADY_STATES = ["leased", "delayed", "buried"] as const;

export function Move({
  server,
  queue,
  message,
  isOff,
  onDone,
}: Props & { server: ServerState }): JSX.Element {
  const targets = [...server.queues.values()]
    .filter(
      ({ protocol, account, name, region = queue.region }) =>
        protocol === queue.protocol &&
        account === queue.account &&
        region === (queue.region ?? region) &&
        name !== queue.name,
    )
    .map(({ name }) => name);
  const move = async (values: FormValues): Promise<void> => {
    const to = values("to")!;
    const { count } = await call("moveMessages", {
      ...addressOf(queue),
      ...moveOptionsOf(values, message),
      to,
    });
    announce(`Moved ${plural(count, "message")} to ${to}.`);
    onDone?.();
  };
  const { counts } = queue;
  const [isReadyOnly, setReadyOnly] = useState(false);
  const unready = UNREADY_STATES.filter((state) => counts[state]).map(
    (state) => `${number(counts[state]!)} ${state}`,
  );
  return (
    <Action
      label={message ? "Move" : "Move all"}
      title={
        message ? "Move this message" : `Move ${plural(isReadyOnly ? counts.ready : counts.total, "message")}`
      }
      submit="Move"
      isOff={isOff}
      run={move}
    >
      <Field label="To">
        <select name="to" required>
          <option value="">Choose a queue</option>
          <Options values={targets.sort()} />
        </select>
      </Field>
      {targets.length === 0 && <p class="muted">This account has no other queue yet.</p>}
      <MoveOptionFields
        queue={queue}
        message={message}
        unready={unready.join(" and ")}
        onReadyOnly={setReadyOnly}
      />
    </Action>
  );
}

/** Each dead letter goes to the one of `sources` that it came from. */
export function SendBack({ queue, message, sources, isOff, onDone }: SendBackProps): JSX.Element {
  const sendBack = async (values: FormValues): Promise<void> => {
    let moved = 0;
    for (const { name, region = queue.region } of sources) {
      const input = {
        ...addressOf(queue),
        ...moveOptionsOf(values, message),
        region,
        to: name,
        deadLetteredFrom: name,
      };
      moved += (await call("moveMessages", input)).count;
    }
    if (moved === 0)
      throw new Error(
        `Nothing was moved, since no ${values("readyOnly") ? "ready " : ""}message here was dead-lettered from ${names}.`,
      );
    announce(`Sent ${plural(moved, "message")} back.`);
    onDone?.();
  };
  const names = sources.map(({ name }) => name).join(" or ");
  return (
    <Action
      label={message ? "Send back to its source" : "Send all back"}
      title={message ? `Send it back to ${names}?` : "Send each message back to its source?"}
      submit="Send back"
      isOff={isOff}
      run={sendBack}
    >
      {!message && (
        <p>
          Each goes back to {names}, where it was dead-lettered from. One that came another way stays here.
        </p>
      )}
      {/* No number, since the queue's counts include those that stay. */}
      <MoveOptionFields queue={queue} message={message} unready="Any of them that is not ready" />
    </Action>
  );
}

/** For a dialog that is about all of a queue, while the list behind it shows a part. */
export function WholeQueueNote(): JSX.Element | null {
  const { params } = currentRoute();
  if (!params.get("search")?.trim() && !params.has("state")) return null;
  return <p class="warning">This is about the whole queue, not only the messages that the list shows.</p>;
}

interface OptionProps extends Props {
  /** Without a `message`: the words for those that are not ready. */
  unready: string;
  onReadyOnly?: (isTicked: boolean) => void;
}

function MoveOptionFields({ queue: { counts }, message, unready, onReadyOnly }: OptionProps): JSX.Element {
  const [isReadyOnly, setReadyOnly] = useState(false);
  useLayoutEffect(() => onReadyOnly?.(isReadyOnly), [isReadyOnly]);
  const states = UNREADY_STATES.filter((state) => (message ? message.state === state : counts[state]));
  return (
    <>
      {!message && <WholeQueueNote />}
      {/* It stays in the form, so that a tick is not lost when the counts change. */}
      {!message && (
        <Checkbox
          name="readyOnly"
          label="Only those that are ready"
          onChange={({ currentTarget }) => setReadyOnly(currentTarget.checked)}
        />
      )}
      <Checkbox name="keep" label="Keep dequeue counts" />
      {states.length > 0 && !isReadyOnly && (
        <p class="warning">
          {message ? `It is ${message.state}, and` : unready} will arrive ready.{" "}
          {states.includes("leased") && "A job that a worker holds now can then run twice."}
        </p>
      )}
    </>
  );
}

function moveOptionsOf(values: FormValues, message: MessageInfo | undefined): MoveOptions {
  return {
    ids: message && [message.id],
    state: values("readyOnly") ? "ready" : undefined,
    keepDequeueCount: Boolean(values("keep")),
  };
}
