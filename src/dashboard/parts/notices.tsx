import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { describeEffect } from "../../kit/faults/wording";
import { describeShift } from "../../util/duration";
import { plural } from "../../util/plural";
import type { Connection, ServerState } from "../connection";
import { dismiss, useOutcomes } from "../outcomes";
import { hrefTo } from "../route";

/** Shown above every screen: a lost connection, a moved clock, active fault rules, and how actions have ended. */
export function Notices({
  server,
  connection: { problem, lostRules },
}: {
  server: ServerState;
  connection: Connection;
}): JSX.Element {
  const shift = describeShift(server.clock);
  const faults = server.faults.filter((fault) => fault.active);
  return (
    <div class={problem ? "notices lost" : "notices"} role="status">
      {problem && <p>{problem.message} Reconnecting…</p>}
      {lostRules !== undefined && <LostRules count={lostRules} />}
      {shift && <p>The clock is {shift}.</p>}
      {faults.length > 0 && (
        <p>
          <a href={hrefTo("/faults")}>{plural(faults.length, "active fault rule")}</a>:{" "}
          {faults.slice(0, 3).map(describeEffect).join("; ")}
          {faults.length > 3 && "; …"}
        </p>
      )}
      <Outcomes />
    </div>
  );
}

function Outcomes(): JSX.Element | null {
  const outcomes = useOutcomes();
  if (outcomes.length === 0) return null;
  return (
    <div class="outcomes">
      {outcomes.map((outcome) => (
        <p class={outcome.isTrouble ? "card warning" : "card"}>
          {outcome.text}{" "}
          {outcome.isTrouble && (
            <button class="small" onClick={() => dismiss(outcome)}>
              Dismiss
            </button>
          )}
        </p>
      ))}
    </div>
  );
}

function LostRules({ count }: { count: number }): JSX.Element | null {
  const [isDismissed, setDismissed] = useState(false);
  return isDismissed ? null : (
    <p>
      The server is back, but its {plural(count, "fault rule")} {count === 1 ? "is" : "are"} gone: a restart
      removes them.{" "}
      <button class="small" onClick={() => setDismissed(true)}>
        Dismiss
      </button>
    </p>
  );
}
