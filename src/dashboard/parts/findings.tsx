// What the history shows to be wrong with a queue's consumers.
import type { JSX } from "preact";
import type { QueueName } from "../../kit/queues/schemas";
import type { Finding } from "../../kit/history/schemas";
import { COUNTED } from "../../kit/history/wording";
import { plural } from "../../util/plural";
import { call } from "../api";
import { keyOf, type ServerState } from "../connection";
import { useLoaded } from "../loading";
import { hrefTo } from "../route";
import { shortId } from "../text";
import { serviceOf } from "./names";

const IDS_SHOWN = 3;
const PAST_SHOWN = 20;
export const FINDING_TITLES: Record<Finding["kind"], string> = {
  "late-delete": "Deleted too late",
  "late-renewal": "Renewed too late",
  "endless-redelivery": "Delivered without end",
  "expired-unprocessed": "Expired unprocessed",
  "empty-polling": "Polled in vain",
  "worker-crash": "A worker crashed",
  "not-base64": "Not base64",
  "held-by-dead-worker": "Held by a dead worker",
  "sent-twice": "Sent twice",
  "stale-receipt": "Stale receipt",
};

export function useFindings(server: ServerState): Finding[] {
  return useLoaded("findings", server.changes, () => call("getFindings", {})).data ?? [];
}

/** A finding that gives only its queue's name is about the only queue of that name. */
export function findingsOf(findings: Finding[], queue: QueueName): Finding[] {
  return findings.filter((finding) => !finding.queueDeleted && isAbout(finding, queue));
}

export function Findings({ findings }: { findings: Finding[] }): JSX.Element {
  return (
    <>
      {findings.map((finding) => (
        <FindingNote key={finding.kind} finding={finding} />
      ))}
    </>
  );
}

/** Those that have no queue to stand on: of all queues, or of the one with this key. */
export function PastFindings({
  server,
  findings,
  queueKey,
}: {
  server: ServerState;
  findings: Finding[];
  queueKey?: string;
}): JSX.Element {
  const keyIn = (finding: Finding): string => keyOf({ ...finding, name: finding.queue } as QueueName);
  const past = findings
    .filter(({ queue, queueDeleted }) => queueDeleted ?? queue === "")
    .filter((finding) => queueKey === undefined || `${keyIn(finding)}/`.startsWith(`${queueKey}/`));
  const placeOf = ({ queue, protocol = "", account = "", region }: Finding): string | undefined =>
    queue &&
    `in ${queue} (${serviceOf(server.info, { protocol, account, region })}), a queue that has since been deleted`;
  return (
    <>
      {past.slice(-PAST_SHOWN).map((finding) => (
        <FindingNote key={`${finding.kind} ${keyIn(finding)}`} finding={finding} place={placeOf(finding)} />
      ))}
      {past.length > PAST_SHOWN && (
        <p class="muted">
          <code>queuestone findings</code> lists {plural(past.length - PAST_SHOWN, "more finding")} of deleted
          queues.
        </p>
      )}
    </>
  );
}

function FindingNote({ finding, place }: { finding: Finding; place?: string }): JSX.Element {
  const { kind, count, advice, messageIds, workers } = finding;
  return (
    <section class="warning" aria-label="Finding">
      <strong>
        {FINDING_TITLES[kind]}: {plural(count, COUNTED[kind] ?? "message")}
        {place && ` ${place}`}
        {workers && `, by ${workers.join(" and ")}`}.
      </strong>{" "}
      {advice}{" "}
      {messageIds.slice(0, IDS_SHOWN).map((id) => [
        <a class="whole" href={hrefTo("/trace", { search: id })}>
          Trace {shortId(id)}
        </a>,
        " ",
      ])}
    </section>
  );
}

function isAbout(finding: Finding, queue: QueueName): boolean {
  if (finding.queue !== queue.name) return false;
  const fields = ["protocol", "account", "region"] as const;
  return finding.protocol === undefined || fields.every((field) => finding[field] === queue[field]);
}
