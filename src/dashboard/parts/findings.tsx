// What the history shows to be wrong with a queue's consumers.
import type { JSX } from "preact";
import type { QueueName } from "../../kit/queues/schemas";
import type { Finding } from "../../kit/history/schemas";
import { COUNTED } from "../../kit/history/wording";
import { plural } from "../../util/plural";
import { call } from "../api";
import type { ServerState } from "../connection";
import { useLoaded } from "../loading";
import { hrefTo } from "../route";
import { shortId } from "../text";

const IDS_SHOWN = 3;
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
};

/** Loads all findings, and returns a function that picks one queue's. */
export function useFindings(server: ServerState): (queue: QueueName) => Finding[] {
  const { data = [] } = useLoaded("findings", server.changes, () => call("getFindings", {}));
  return (queue) => data.filter((finding) => isAbout(finding, queue));
}

export function Findings({ findings }: { findings: Finding[] }): JSX.Element {
  return (
    <>
      {findings.map(({ kind, count, advice, messageIds }) => (
        <section key={kind} class="warning" aria-label="Finding">
          <strong>
            {FINDING_TITLES[kind]}: {plural(count, COUNTED[kind] ?? "message")}.
          </strong>{" "}
          {advice}{" "}
          {messageIds.slice(0, IDS_SHOWN).map((id) => [
            <a class="whole" href={hrefTo("/trace", { search: id })}>
              Trace {shortId(id)}
            </a>,
            " ",
          ])}
        </section>
      ))}
    </>
  );
}

/** A finding that gives only its queue's name is taken to be about every queue of that name. */
function isAbout(
  finding: Finding & Partial<Record<"protocol" | "account" | "region", string>>,
  queue: QueueName,
): boolean {
  const fields = ["protocol", "account", "region"] as const;
  return (
    finding.queue === queue.name && fields.every((field) => (finding[field] ?? queue[field]) === queue[field])
  );
}
