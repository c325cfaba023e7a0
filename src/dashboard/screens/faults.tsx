import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { describeEffect, describeExtent } from "../../shapes/fault-words";
import type { FaultRule } from "../../shapes/requests";
import { call } from "../api";
import { type Live } from "../live";
import { useLoaded } from "../loading";
import { Action, Field, Options, useWork, type Values } from "../parts/forms";
import { Table } from "../parts/table";
import { number } from "../text";

const EFFECTS = {
  error: "Answer with an error",
  latency: "Wait first",
  reset: "Cut the connection before the operation",
  dropResponse: "Drop the response after the operation",
  duplicate: "Deliver messages twice",
  reorder: "Deliver newer messages first",
};
const EXTENTS = {
  "": "Every request",
  attempts: "A number of attempts",
  calls: "A number of calls",
  probability: "A percentage of requests",
};

export function FaultsScreen({ live }: { live: Live }): JSX.Element {
  const { error, attempt } = useWork();
  return (
    <>
      <div class="title-row">
        <h1>Fault rules</h1>
        <div class="buttons">
          {live.faults.length > 1 && (
            <button onClick={() => attempt(() => call("clearFaults", {}))}>Remove all</button>
          )}
          <Action
            isPrimary
            label="New rule"
            title="New fault rule"
            submit="Add"
            run={(values) => call("addFault", ruleFrom(values))}
          >
            <RuleFields live={live} />
          </Action>
        </div>
      </div>
      {error}
      <Table
        label="Fault rules"
        headings={["Rule", "Effect", "Operation", "Queue", "For", "#Hits", ""]}
        empty="No fault rules. Add one to see how a client copes with errors, delays, lost replies or duplicates."
      >
        {live.faults.map((fault) => (
          <tr key={fault.id} class={fault.active ? "whole" : "whole muted"}>
            <td>{fault.id}</td>
            <td>{describeEffect(fault)}</td>
            <td>{fault.operation ?? "any"}</td>
            <td>{fault.queue ?? "any"}</td>
            <td>{describeExtent(fault)}</td>
            <td class="number">{number(fault.hits)}</td>
            <td class="number">
              <button
                class="small"
                aria-label={`Remove rule ${fault.id}`}
                onClick={() => attempt(() => call("removeFault", { id: fault.id }))}
              >
                Remove
              </button>
            </td>
          </tr>
        ))}
      </Table>
    </>
  );
}

function RuleFields({ live }: { live: Live }): JSX.Element {
  const { protocols } = live.info;
  const [chosen, setChosen] = useState<Record<"protocol" | "effect" | "extent", string>>({
    protocol: protocols[0]!.name,
    effect: "error",
    extent: "",
  });
  const choices = useLoaded("choices", 0, () => call("getFaultChoices", {})).data?.find(
    ({ protocol }) => protocol === chosen.protocol,
  );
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
  const queues = [...live.queues.values()]
    .filter(({ protocol }) => protocol === chosen.protocol)
    .map(({ name }) => name);
  // The busy error is what most people come for.
  const codes = choices?.errorCodes.toSorted(
    (a, b) => Number(/Busy|Unavailable/.test(b)) - Number(/Busy|Unavailable/.test(a)),
  );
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
      <Field label="Effect">{select("effect", EFFECTS)}</Field>
      {chosen.effect === "error" && (
        <Field label="Error code">
          <select name="amount" required>
            <Options values={codes ?? []} />
          </select>
        </Field>
      )}
      {chosen.effect === "latency" && (
        <Field label="Duration">
          <input name="amount" placeholder="500ms" required />
        </Field>
      )}
      <div class="inline">
        <Field label="For">{select("extent", EXTENTS)}</Field>
        {chosen.extent && (
          <Field label="How many">
            <input
              name="count"
              type="number"
              min={1}
              max={chosen.extent === "probability" ? 100 : undefined}
              required
            />
          </Field>
        )}
      </div>
    </>
  );
}

function ruleFrom(values: Values): FaultRule {
  const [extent, count] = [values("extent"), Number(values("count"))];
  return {
    protocol: values("protocol"),
    operation: values("operation"),
    queue: values("queue"),
    [values("effect")!]: values("amount") ?? true,
    ...(extent && { [extent]: extent === "probability" ? count / 100 : count }),
  };
}
