// The dialog that sends a message.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { QueueSettings } from "../../kit/queues/schemas";
import { plural } from "../../util/plural";
import { call } from "../api";
import { protocolOf, type QueueProps } from "../connection";
import { announce } from "../outcomes";
import { capitalized, number } from "../text";
import { Action } from "./dialogs";
import { Checkbox, Field, type FormValues, Options } from "./forms";
import { addressOf } from "./names";
import { Caveat } from "./task";

const MAX_COPIES = 1000;
/** For the fields whose names say too little. */
const LABELS: Record<string, string> = {
  ttl: "Time to live",
  ttr: "Time to run",
  deduplicationId: "Deduplication id",
};

interface Props extends QueueProps {
  settings: QueueSettings | undefined;
  isOff: boolean;
}

export function Send({ server, queue, settings, isOff }: Props): JSX.Element {
  const { sendFields } = protocolOf(server.info, queue.protocol);
  const isFifo = sendFields.includes("deduplicationId") && queue.name.endsWith(".fifo");
  const fields = sendFields.filter(
    (field) => field !== "attributes" && (isFifo || field !== "deduplicationId"),
  );
  const send = async (values: FormValues): Promise<void> => {
    const copies = Number(values("copies") ?? 1);
    const message = {
      text: values("text") ?? "",
      base64: Boolean(values("base64")),
      delay: values("delay"),
      attributes: attributesOf(values),
      ...Object.fromEntries(fields.map((field) => [field, values(field)])),
    };
    const messages = Array<typeof message>(copies).fill(message);
    const { count } = await call("sendMessages", { ...addressOf(queue), messages });
    if (count < copies)
      throw new Caveat(describeDuplicates(count, copies - count, values("deduplicationId")));
    announce(`Sent ${plural(count, "message")} to ${queue.name}.`);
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
        {!isFifo && (
          <Field label="Delay">
            <input name="delay" placeholder="such as 30s" />
          </Field>
        )}
        <Field label="Copies">
          <input name="copies" type="number" min={1} max={MAX_COPIES} placeholder="1" />
        </Field>
        {fields.map((field) => (
          <Field label={LABELS[field] ?? capitalized(field)}>
            <input name={field} />
          </Field>
        ))}
      </div>
      {isFifo && settings && <DeduplicationHint {...settings} />}
      {sendFields.includes("attributes") && <Attributes />}
      <Checkbox name="base64" label="Encode in base64" />
    </Action>
  );
}

function describeDuplicates(sent: number, dropped: number, id: string | undefined): string {
  const [were, duplicates] = dropped === 1 ? ["was", "a duplicate"] : ["were", "duplicates"];
  const which =
    sent > 0
      ? `Sent ${plural(sent, "message")}, and ${number(dropped)}`
      : dropped === 1
        ? "It"
        : `All ${number(dropped)}`;
  const same = id === undefined ? "text" : "deduplication id";
  return `${which} ${were} dropped as ${duplicates}: the queue has taken the same ${same} within five minutes. Give a new deduplication id to send another.`;
}

function DeduplicationHint({ settings }: QueueSettings): JSX.Element {
  const attributes = settings.attributes as Record<string, string> | undefined;
  return (
    <p class="muted">
      A FIFO queue needs a group.{" "}
      {attributes?.ContentBasedDeduplication === "true"
        ? "Without a deduplication id, this one knows a duplicate by its text."
        : "This one knows a duplicate only by its deduplication id, which an SDK must give."}
    </p>
  );
}

/** Each row's controls are named by its key, and `rows` lists the keys. */
function Attributes(): JSX.Element {
  const [rows, setRows] = useState<number[]>([]);
  return (
    <div class="titled" role="group" aria-label="Attributes" tabIndex={-1}>
      <input type="hidden" name="rows" value={rows.join(" ")} />
      {rows.map((row) => (
        <div key={row} class="inline">
          <input name={`name${row}`} aria-label="Attribute name" placeholder="Name" required />
          <select name={`type${row}`} aria-label="Attribute type">
            <Options values={["String", "Number"]} />
            <option value="Binary">Binary, in base64</option>
          </select>
          <input name={`value${row}`} aria-label="Attribute value" placeholder="Value" required />
          <button
            type="button"
            aria-label="Remove attribute"
            onClick={() => setRows(rows.filter((other) => other !== row))}
          >
            ×
          </button>
        </div>
      ))}
      <div>
        <button type="button" onClick={() => setRows([...rows, (rows.at(-1) ?? 0) + 1])}>
          Add attribute
        </button>
      </div>
    </div>
  );
}

function attributesOf(values: FormValues): Record<string, { DataType: string }> | undefined {
  const attributes = new Map<string, { DataType: string }>();
  for (const row of values("rows")?.split(" ") ?? []) {
    const [name, DataType] = [values(`name${row}`)!.trim(), values(`type${row}`)!];
    if (attributes.has(name)) throw new Error(`Two attributes are named "${name}".`);
    attributes.set(name, {
      DataType,
      [DataType === "Binary" ? "BinaryValue" : "StringValue"]: values(`value${row}`),
    });
  }
  return attributes.size > 0 ? Object.fromEntries(attributes) : undefined;
}
