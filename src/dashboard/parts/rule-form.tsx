// The form for a new fault rule. Each control has the name of the rule's field.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { OutputOf } from "../../api/operations";
import type { FaultRule } from "../../kit/faults/schemas";
import { call } from "../api";
import type { ServerState } from "../connection";
import { useLoaded } from "../loading";
import { Action } from "./dialogs";
import { Field, Options, type FormValues } from "./forms";

export type KnownError = OutputOf<"listErrors">[0];

interface Props {
  server: ServerState;
  errors: KnownError[];
}

const EFFECTS = {
  error: "Answer with an error",
  latency: "Wait first",
  reset: "Cut the connection before the operation",
  dropResponse: "Drop the response after the operation",
  partial: "Fail part of a batch",
  duplicate: "Deliver messages twice",
  reorder: "Deliver newer messages first",
};
const EXTENTS = {
  "": "Every request",
  attempts: "A number of attempts",
  calls: "A number of calls",
  probability: "A percentage of requests",
};
const EXPLANATIONS: Record<string, string> = {
  "": "It holds until you remove it, or until the time below is over.",
  attempts:
    "An attempt is one request. An SDK retries by itself, so with a few your code may see no error at all.",
  calls:
    "A call is one use of the SDK, with all its retries. Each fails for good, so your code sees the error.",
  probability: "Each request is hit or spared by chance.",
};
/** These errors are listed first, since they are the most used. */
const BUSY = /Busy|Unavailable/;

export function NewRule(props: Props): JSX.Element {
  return (
    <Action
      isPrimary
      label="New rule"
      title="New fault rule"
      submit="Add"
      run={(values) => call("addFault", ruleFrom(values))}
    >
      <RuleFields {...props} />
    </Action>
  );
}

function RuleFields({ server, errors }: Props): JSX.Element {
  const { protocols } = server.info;
  const [chosen, setChosen] = useState<Record<"protocol" | "effect" | "extent", string>>({
    protocol: protocols[0]!.name,
    effect: "error",
    extent: "",
  });
  const isChosen = ({ protocol }: { protocol: string }): boolean => protocol === chosen.protocol;
  const choices = useLoaded("choices", 0, () => call("getFaultChoices", {})).data?.find(isChosen);
  const select = (name: keyof typeof chosen, options: Record<string, string>): JSX.Element => (
    <select
      name={name}
      value={chosen[name]}
      onInput={(event) => setChosen({ ...chosen, [name]: event.currentTarget.value })}
    >
      {Object.entries(options).map(([value, label]) => (
        <option value={value}>{label}</option>
      ))}
    </select>
  );
  const queues = [...server.queues.values()].filter(isChosen).map(({ name }) => name);
  const codes = errors
    .filter(isChosen)
    .sort((a, b) => Number(BUSY.test(b.code)) - Number(BUSY.test(a.code)) || b.status - a.status);
  const isChance = chosen.extent === "probability";
  return (
    <>
      {protocols.length > 1 && (
        <Field label="Service">
          {select("protocol", Object.fromEntries(protocols.map(({ name, title }) => [name, title])))}
        </Field>
      )}
      <div class="inline">
        <Field label="Operation">
          <select name="operation">
            <option value="">Any</option>
            <Options values={choices?.operations ?? []} />
          </select>
        </Field>
        <Field label="Queue">
          <input name="queue" list="queue-names" placeholder="Any" autocomplete="off" />
        </Field>
        <datalist id="queue-names">
          <Options values={[...new Set(queues)]} />
        </datalist>
      </div>
      <Field label="Only messages with this text">
        <input name="text" placeholder="Any" autocomplete="off" />
      </Field>
      <Field label="Effect">{select("effect", EFFECTS)}</Field>
      {chosen.effect === "error" && (
        <Field label="Error">
          <select key={chosen.protocol} name="error" required>
            {codes.map(({ code, status }) => (
              <option key={code} value={code}>
                {status} {code}
              </option>
            ))}
          </select>
        </Field>
      )}
      {chosen.effect === "latency" && (
        <Field label="Duration">
          <input name="latency" placeholder="500ms" required />
        </Field>
      )}
      <div class="inline">
        <Field label="For">{select("extent", EXTENTS)}</Field>
        {chosen.extent && (
          <Field label={isChance ? "Percent" : "How many"}>
            <input name={chosen.extent} type="number" min={1} max={isChance ? 100 : undefined} required />
          </Field>
        )}
      </div>
      <p class="muted">{EXPLANATIONS[chosen.extent]}</p>
      <div class="inline">
        <Field label="Requests to spare first">
          <input name="after" type="number" min={0} placeholder="0" />
        </Field>
        <Field label="Lasts, from its first hit">
          <input name="during" placeholder="No limit, or 2m" />
        </Field>
      </div>
      <p class="muted">That is message time, which follows the clock.</p>
    </>
  );
}

function ruleFrom(values: FormValues): FaultRule {
  const effect = values("effect")!;
  const numberIn = (name: string, unit = 1): number | undefined =>
    values(name) ? Number(values(name)) / unit : undefined;
  return {
    protocol: values("protocol"),
    operation: values("operation"),
    queue: values("queue")?.trim(),
    text: values("text"),
    [effect]: values(effect) ?? true,
    // With `after`, the time is counted from the first hit, as the label says.
    after: numberIn("after") ?? (values("during") ? 0 : undefined),
    during: values("during"),
    attempts: numberIn("attempts"),
    calls: numberIn("calls"),
    probability: numberIn("probability", 100),
  };
}
