// What the history shows to be wrong with a consumer.
import { type RecordedEvent, ownerOf, type QueueRef, queueRefOf } from "./history";
import { type MessageHistory, historiesOf } from "./by-message";
import { heldByDeadWorkers } from "./dead-workers";
import type { Kit } from "../kit";
import { retriedSends } from "./retried-sends";
import type { Finding } from "./schemas";
import type { Scope } from "../scope";
import { undecodedMessages } from "./undecoded";

type FindingKind = Finding["kind"];

const MAX_IDS = 100;
const ENDLESS_DELIVERIES = 10;

const ADVICE: Record<FindingKind, string> = {
  "late-delete":
    "The delete came after the lease had ended, so another worker could get the message: renew the lease while working, or take a longer one.",
  "late-renewal":
    "The renewal came after the lease had ended, so another worker could get the message: renew when half of the lease is left.",
  "endless-redelivery": `It has been delivered ${ENDLESS_DELIVERIES} times or more and nothing stops it: move it to a poison or dead-letter queue after a few attempts.`,
  "expired-unprocessed":
    "It expired before any worker finished it, and is lost: keep a worker on the queue, or give its messages longer to live.",
  "empty-polling":
    "Nearly every poll finds nothing, and each is billed: wait longer after an empty poll, or use long polling where the service has it.",
  "worker-crash":
    "It left an error unhandled, which in production ends its process, and was started again. The first error:",
  "not-base64":
    "Its text is not base64, so the queue trigger moved it to the poison queue without running the function: send base64, or set the trigger's messageEncoding to none.",
  "held-by-dead-worker":
    "Its worker died while it had a lease of ten minutes or more, and no worker gets it until that is over: in a test, move the clock or end the lease.",
  "sent-twice":
    "It is a copy: the reply to a send was lost, and the retry stored the message again. Any sender can meet that, so make it safe to handle a message twice.",
};

export async function findings({ sandbox, kit }: Scope): Promise<Finding[]> {
  await sandbox.engine.written();
  return findingsIn(kit, await historiesOf(kit.recorder.history.snapshot()));
}

function findingsIn(
  { sandbox: { engine }, consumers, workers, recorder }: Kit,
  histories: MessageHistory[],
): Finding[] {
  const found = new Map<string, Finding>();
  const findingFor = (kind: FindingKind, queueRef: QueueRef): Finding => {
    const { namespace, region, name: queue } = queueRef;
    const key = [kind, namespace, region, queue].join(" ");
    if (!found.has(key)) {
      const isNameShared = engine
        .queuesNamed(queue)
        .some((other) => other.record.namespace !== namespace || other.region !== region);
      const location = isNameShared && { ...ownerOf(queueRef), region };
      found.set(key, { kind, queue, ...location, count: 0, messageIds: [], advice: ADVICE[kind] });
    }
    return found.get(key)!;
  };
  const withDeadLetterQueue = new Set(
    engine.allQueues().flatMap((queue) => (queue.deadLetterQueue ? queueRefOf(queue) : [])),
  );
  const add = (kind: FindingKind, { id, queueRef }: RecordedEvent, worker?: string): void => {
    const finding = findingFor(kind, queueRef);
    if (++finding.count <= MAX_IDS) finding.messageIds.push(id);
    blame(finding, worker);
  };
  for (const history of histories) {
    for (const [kind, event] of mistakesIn(history, withDeadLetterQueue))
      add(kind, { ...event, id: history.id }, event.cause?.worker);
  }
  for (const event of undecodedMessages(histories)) add("not-base64", event);
  for (const event of workers ? heldByDeadWorkers(histories, workers.deaths) : [])
    add("held-by-dead-worker", event, event.cause?.worker);
  // The explorer loses a reply to every sender, so there a copy says nothing about the code.
  for (const event of recorder.timeline ? [] : retriedSends(histories)) add("sent-twice", event);
  for (const [queue, { polls }] of consumers.byQueue) {
    if (!polls.isWasteful) continue;
    const finding = Object.assign(findingFor("empty-polling", queueRefOf(queue)), {
      count: polls.emptyPolls,
    });
    for (const name of polls.rapidWorkers) blame(finding, name);
  }
  for (const { worker, queue, error } of workers?.crashes ?? []) {
    const finding = findingFor(
      "worker-crash",
      queue ? queueRefOf(queue) : { namespace: "", name: "", region: undefined },
    );
    if (finding.count++ === 0) finding.advice += ` ${error}`;
    blame(finding, worker);
  }
  return [...found.values()];
}

function blame(finding: Finding, worker: string | undefined): void {
  if (worker && !finding.workers?.includes(worker)) (finding.workers ??= []).push(worker);
}

/** Each kind once, with the event at which it last happened. */
function mistakesIn(
  { entries }: MessageHistory,
  withDeadLetterQueue: Set<QueueRef>,
): Map<FindingKind, RecordedEvent> {
  const mistakes = new Map<FindingKind, RecordedEvent>();
  const lapsedTokens = new Set<number | undefined>();
  let previous: RecordedEvent | undefined;
  let deliveries = 0;
  for (const entry of entries) {
    const { type, queueRef, token, cause, details } = entry;
    const lateAs = (attempt: string): unknown =>
      mistakes.set(attempt === "delete" ? "late-delete" : "late-renewal", entry);
    if (details?.refusal) {
      if (lapsedTokens.has(token)) lateAs(details.refusal.attempt);
      continue;
    }
    const isByWorker = Boolean(cause?.client);
    if (isByWorker && previous && endsLease(previous) && (type === "deleted" || type === "updated"))
      lateAs(type === "deleted" ? "delete" : "renew");
    if (endsLease(entry)) lapsedTokens.add(token);
    if (type === "expired") mistakes.set("expired-unprocessed", entry);
    if (type === "received" && ++deliveries >= ENDLESS_DELIVERIES && !withDeadLetterQueue.has(queueRef))
      mistakes.set("endless-redelivery", entry);
    if (isByWorker && type === "deleted") mistakes.delete("endless-redelivery");
    if (details?.from) deliveries = 0;
    previous = entry;
  }
  return mistakes;
}

/** The test kit ends a lease as time would. */
function endsLease({ type, cause, dequeueCount }: RecordedEvent): boolean {
  return type === "lapsed" || (type === "released" && !cause?.client && dequeueCount > 0);
}
