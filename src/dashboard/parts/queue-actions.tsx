import type { JSX } from "preact";
import type { QueueSettings } from "../../kit/queues/schemas";
import { plural } from "../../util/plural";
import { call } from "../api";
import { protocolOf, type QueueProps } from "../connection";
import { hrefTo } from "../route";
import { capitalized } from "../text";
import { Action } from "./dialogs";
import { Field, Checkbox, type FormValues } from "./forms";
import { Move, SendBack } from "./moving";
import { addressOf } from "./names";

const MAX_COPIES = 1000;
/** For the fields whose names say too little. */
const LABELS: Record<string, string> = { ttl: "Time to live", ttr: "Time to run" };

interface Props extends QueueProps {
  sources: QueueSettings["deadLetterSources"];
  isOff: boolean;
}

export function QueueActions({ server, queue, sources, isOff }: Props): JSX.Element {
  const address = addressOf(queue);
  const { total, buried } = queue.counts;
  const messages = plural(total, "message");
  const remove = async (): Promise<void> => {
    await call("deleteQueue", address);
    location.replace(hrefTo("/"));
  };
  return (
    <div class="buttons">
      <Send server={server} queue={queue} isOff={isOff} />
      {buried !== undefined && (
        <Action
          label="Kick all"
          title={`Kick ${plural(buried, "buried message")}?`}
          submit="Kick"
          isOff={isOff || buried === 0}
          run={() => call("kickMessages", address)}
        >
          <p>They become ready, and are delivered again.</p>
        </Action>
      )}
      {sources.length > 0 && <SendBack queue={queue} sources={sources} isOff={isOff || total === 0} />}
      <Move server={server} queue={queue} isOff={isOff} />
      <Action
        label="Clear"
        title={`Clear ${queue.name}?`}
        submit="Delete the messages"
        isDestructive
        isOff={isOff}
        run={() => call("clearQueue", address)}
      >
        <p>
          This deletes its {messages}, {buried ? "buried, " : ""}delayed and leased ones too.
        </p>
      </Action>
      <Action
        label="Delete queue"
        title={`Delete ${queue.name}?`}
        submit="Delete the queue"
        isDestructive
        isOff={isOff}
        run={remove}
      >
        <p>This deletes the queue and its {messages}.</p>
      </Action>
    </div>
  );
}

function Send({ server, queue, isOff }: Omit<Props, "sources">): JSX.Element {
  const fields = protocolOf(server.info, queue.protocol).sendFields;
  const send = (values: FormValues): Promise<unknown> => {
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
    <Action
      isPrimary
      label="Send message"
      title={`Send to ${queue.name}`}
      submit="Send"
      isOff={isOff}
      run={send}
    >
      <Field label="Text">
        <textarea name="text" rows={6} spellcheck={false} />
      </Field>
      <div class="inline wrapping">
        <Field label="Delay">
          <input name="delay" placeholder="none, or 30s" />
        </Field>
        <Field label="Copies">
          <input name="copies" type="number" min={1} max={MAX_COPIES} placeholder="1" />
        </Field>
        {fields.map((field) => (
          <Field label={LABELS[field] ?? capitalized(field)}>
            <input name={field} />
          </Field>
        ))}
      </div>
      <Checkbox name="base64" label="Encode in base64" />
    </Action>
  );
}
