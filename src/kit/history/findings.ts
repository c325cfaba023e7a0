// What the history shows to be wrong with a consumer.
import { MANY_DELIVERIES, type RecordedEvent, ownerOf, type QueueRef, queueRefOf } from "./history";
import { type MessageHistory, historiesOf } from "./by-message";
import { heldByDeadWorkers } from "./dead-workers";
import { receiptMistakesIn } from "./receipts";
import { retriedSends } from "./retried-sends";
import type { Finding } from "./schemas";
import { adapterOf, type Scope } from "../scope";
import { undecodedMessages } from "./undecoded";
import { isServiceWork } from "./wording";

type FindingKind = Finding["kind"];

const MAX_IDS = 100;

const ADVICE: Record<FindingKind, string> = {
  "late-delete":
    "The delete came after the lease had ended, so another worker could get the message: renew the lease while working, or take a longer one.",
  "late-renewal":
    "A renewal or a release came after the lease had ended, so another worker could get the message: renew when half of the lease is left.",
  "stale-receipt":
    "A delete showed a receipt that a later receive or update had replaced, so it deleted nothing, even if it was answered with success: delete with the latest receipt, and hold the lease until then.",
  "endless-redelivery": `It has been delivered ${MANY_DELIVERIES} times or more, and the queue sets no limit to that.`,
  "expired-unprocessed": "It expired before any worker deleted it, and is lost.",
  "empty-polling": "Nearly every poll finds nothing.",
  "worker-crash":
    "It left an error unhandled, which in production ends its process, and was started again. The first error:",
  "not-base64":
    "Its text is not base64, so the queue trigger moved it to the poison queue without running the function: send base64, or set the trigger's messageEncoding to none.",
  "held-by-dead-worker":
    "Its worker died while it had a lease of ten minutes or more, and no worker gets it until that is over: in a test, move the clock or end the lease.",
  "sent-twice":
    "It is a copy: the reply to a send was lost, and the retry stored the message again. Any sender can meet that, so make it safe to handle a message twice.",
};

export async function findings(scope: Scope): Promise<Finding[]> {
  await scope.sandbox.engine.written();
  return findingsIn(scope, await historiesOf(scope.kit.recorder.history.snapshot()));
}

function adviceFor(scope: Scope, kind: FindingKind, queueRef: QueueRef): string {
  const remedies: Partial<typeof ADVICE> = adapterOf(scope, ownerOf(queueRef).protocol)?.remedies ?? {};
  return remedies[kind] ? `${ADVICE[kind].slice(0, -1)}: ${remedies[kind]}.` : ADVICE[kind];
}

function findingsIn(scope: Scope, histories: MessageHistory[]): Finding[] {
  const { engine } = scope.sandbox;
  const { workers, recorder } = scope.kit;
  const found = new Map<string, Finding>();
  const findingFor = (kind: FindingKind, queueRef: QueueRef): Finding => {
    const { namespace, region, name: queue, isDeleted: queueDeleted } = queueRef;
    const key = [kind, namespace, region, queue, queueDeleted].join(" ");
    if (!found.has(key)) {
      const isNameShared = engine
        .queuesNamed(queue)
        .some((other) => other.record.namespace !== namespace || other.region !== region);
      const location = (queueDeleted ?? isNameShared) && { ...ownerOf(queueRef), region };
      const advice = adviceFor(scope, kind, queueRef);
      found.set(key, { kind, queue, queueDeleted, ...location, count: 0, messageIds: [], advice });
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
  for (const [queueRef, polls] of recorder.pollRates()) {
    if (!polls.isWasteful) continue;
    const finding = findingFor("empty-polling", queueRef);
    finding.count += polls.emptyPolls;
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
  const mistakes = receiptMistakesIn(entries);
  let deliveries = 0;
  for (const entry of entries) {
    const { type, queueRef, cause, details } = entry;
    if (type === "expired") mistakes.set("expired-unprocessed", entry);
    // A push ends when its retries do.
    if (type === "received" && !isServiceWork(cause ?? {})) {
      const isLimited = details?.isWithinLimit === true || withDeadLetterQueue.has(queueRef);
      if (++deliveries >= MANY_DELIVERIES && !isLimited) mistakes.set("endless-redelivery", entry);
    }
    const isStopped = type === "dead-lettered" || type === "buried" || (type === "deleted" && cause?.client);
    if (isStopped) mistakes.delete("endless-redelivery");
    if (isStopped || details?.from) deliveries = 0;
  }
  return mistakes;
}
