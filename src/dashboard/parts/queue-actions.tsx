import type { JSX } from "preact";
import type { QueueInput } from "../../control/operations/scope";
import type { QueueInfo } from "../../control/shapes";
import { plural } from "../../support/plural";
import { call } from "../api";
import { type Live, protocolOf } from "../live";
import { Action, Field, Options, Tick, type Values } from "./forms";

const MAX_COPIES = 1000;

export function addressOf({ protocol, account, name, region }: QueueInfo): QueueInput {
  return { protocol, account, region, queue: name };
}

export function QueueActions({ live, queue }: { live: Live; queue: QueueInfo }): JSX.Element {
  const address = addressOf(queue);
  const messages = plural(queue.counts.total, "message");
  const remove = async (): Promise<void> => {
    await call("deleteQueue", address);
    location.hash = "/";
  };
  return (
    <div class="buttons">
      <Send queue={queue} fields={protocolOf(live.info, queue.protocol).sendFields} />
      <Move live={live} queue={queue} label="Move all" title={`Move ${messages}`} />
      <Action
        label="Clear"
        title={`Clear ${queue.name}?`}
        submit="Delete the messages"
        isDestructive
        run={() => call("clearQueue", address)}
      >
        <p>This deletes its {messages}, delayed and leased ones too.</p>
      </Action>
      <Action
        label="Delete queue"
        title={`Delete ${queue.name}?`}
        submit="Delete the queue"
        isDestructive
        run={remove}
      >
        <p>This deletes the queue and its {messages}.</p>
      </Action>
    </div>
  );
}

/** One message if there is an `id`, and otherwise all. */
export function Move({
  live,
  queue,
  label,
  title,
  id,
  onDone,
}: {
  live: Live;
  queue: QueueInfo;
  label: string;
  title: string;
  id?: string;
  onDone?: () => void;
}): JSX.Element {
  const targets = [...live.queues.values()]
    .filter(
      ({ protocol, account, name, region = queue.region }) =>
        protocol === queue.protocol &&
        account === queue.account &&
        region === (queue.region ?? region) &&
        name !== queue.name,
    )
    .map(({ name }) => name);
  const move = (values: Values): Promise<unknown> =>
    call("moveMessages", {
      ...addressOf(queue),
      to: values("to")!,
      ids: id ? [id] : undefined,
      keepDequeueCount: Boolean(values("keep")),
    }).then(onDone);
  return (
    <Action label={label} title={title} submit="Move" run={move}>
      <Field label="To">
        <select name="to" required>
          <option value="">Choose a queue</option>
          <Options values={targets.sort()} />
        </select>
      </Field>
      {targets.length === 0 && <p class="muted">This account has no other queue yet.</p>}
      <Tick name="keep" label="Keep dequeue counts" />
    </Action>
  );
}

function Send({ queue, fields }: { queue: QueueInfo; fields: string[] }): JSX.Element {
  const send = (values: Values): Promise<unknown> => {
    const message = {
      text: values("text") ?? "",
      base64: Boolean(values("base64")),
      delay: values("delay"),
      ...Object.fromEntries(fields.map((field) => [field, values(field)])),
    };
    return call("sendMessages", {
      ...addressOf(queue),
      messages: Array<typeof message>(Number(values("copies") ?? 1)).fill(message),
    });
  };
  return (
    <Action isPrimary label="Send message" title={`Send to ${queue.name}`} submit="Send" run={send}>
      <Field label="Text">
        <textarea name="text" rows={6} spellcheck={false} />
      </Field>
      <div class="inline">
        <Field label="Delay">
          <input name="delay" placeholder="none, or 30s" />
        </Field>
        <Field label="Copies">
          <input name="copies" type="number" min={1} max={MAX_COPIES} placeholder="1" />
        </Field>
        {fields.map((field) => (
          <Field label={field[0]!.toUpperCase() + field.slice(1)}>
            <input name={field} />
          </Field>
        ))}
      </div>
      <Tick name="base64" label="Encode in base64" />
    </Action>
  );
}
