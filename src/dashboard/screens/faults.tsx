import type { JSX } from "preact";
import { describeEffect, describeExtent } from "../../kit/faults/wording";
import type { FaultInfo } from "../../kit/faults/schemas";
import { call } from "../api";
import { type ServerState, protocolOf } from "../connection";
import { useLoaded } from "../loading";
import { type KnownError, NewRule } from "../parts/rule-form";
import { Table } from "../parts/table";
import { isSecondClick, useTask } from "../parts/task";
import { useTitle } from "../route";
import { number } from "../text";

export function FaultsScreen({ server }: { server: ServerState }): JSX.Element {
  useTitle("Faults");
  const { status, attempt } = useTask("Remove fault rules");
  const { data: errors = [] } = useLoaded("errors", server.connectedAt, () => call("listErrors", {}));
  return (
    <>
      <div class="title-row">
        <h1>Fault rules</h1>
        <div class="buttons">
          {server.faults.length > 1 && (
            <button onClick={() => attempt(() => call("clearFaults", {}))}>Remove all</button>
          )}
          <NewRule server={server} errors={errors} />
        </div>
      </div>
      <Table
        label="Fault rules"
        headings={["Rule", "Effect", "Service", "Operation", "Queue", "For", "#Hits", ""]}
        isStacked
        empty="No fault rules. Add one to see how a client copes with errors, delays, lost replies or duplicates."
      >
        {server.faults.map((fault) => (
          <tr key={fault.id} class={fault.active ? undefined : "muted"}>
            <td data-label="Rule">{fault.id}</td>
            <td class="whole lead">{effectOf(fault, errors)}</td>
            <td class="whole" data-label="Service">
              {scopeOf(server, fault)}
            </td>
            <td data-label="Operation">{fault.operation ?? "any"}</td>
            <td class="name" data-label="Queue">
              {fault.queue ?? "any"}
            </td>
            <td class="name" data-label="For">
              {describeExtent(fault)}
            </td>
            <td class="number" data-label="Hits">
              {number(fault.hits)}
            </td>
            <td class="number">
              <button
                class="small"
                aria-label={`Remove rule ${fault.id}`}
                onClick={(event) =>
                  isSecondClick(event) || attempt(() => call("removeFault", { id: fault.id }))
                }
              >
                Remove
              </button>
            </td>
          </tr>
        ))}
      </Table>
      {status}
    </>
  );
}

function effectOf(fault: FaultInfo, errors: KnownError[]): string {
  const known = errors.find(
    ({ code, protocol }) => code === fault.error && protocol === (fault.protocol ?? protocol),
  );
  return describeEffect(known ? { ...fault, error: `${known.status} ${known.code}` } : fault);
}

function scopeOf({ info }: ServerState, { protocol, account }: FaultInfo): string {
  const only = info.protocols.length === 1 ? info.protocols[0]!.title : undefined;
  return [protocol ? protocolOf(info, protocol).title : only, account].filter(Boolean).join(" · ") || "any";
}
