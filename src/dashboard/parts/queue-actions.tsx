import type { JSX } from "preact";
import type { QueueSettings } from "../../kit/queues/schemas";
import { plural } from "../../util/plural";
import { call } from "../api";
import type { QueueProps } from "../connection";
import { announce } from "../outcomes";
import { currentRoute, hrefTo } from "../route";
import { Action } from "./dialogs";
import { Move, SendBack, WholeQueueNote } from "./moving";
import { addressOf } from "./names";
import { Send } from "./send";

interface Props extends QueueProps {
  settings: QueueSettings | undefined;
  isOff: boolean;
}

export function QueueActions({ server, queue, settings, isOff }: Props): JSX.Element {
  const address = addressOf(queue);
  const { total, buried } = queue.counts;
  const sources = settings?.deadLetterSources ?? [];
  const messages = plural(total, "message");
  const remove = async (): Promise<void> => {
    const { path } = currentRoute();
    await call("deleteQueue", address);
    announce(`Deleted ${queue.name}.`);
    // The answer may come when the user has gone on to another screen.
    if (currentRoute().path === path) location.replace(hrefTo("/"));
  };
  const kick = async (): Promise<void> => {
    const { count } = await call("kickMessages", address);
    announce(`Kicked ${plural(count, "message")}.`);
  };
  return (
    <div class="buttons">
      <Send server={server} queue={queue} settings={settings} isOff={isOff} />
      {buried !== undefined && (
        <Action
          label="Kick all"
          title={`Kick ${plural(buried, "buried message")}?`}
          submit="Kick"
          isOff={isOff || buried === 0}
          run={kick}
        >
          <p>They become ready, and are delivered again.</p>
          <WholeQueueNote />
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
        <WholeQueueNote />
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
