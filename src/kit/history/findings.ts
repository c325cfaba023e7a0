// What the history shows to be wrong with a consumer.
import { type Entry, ownerOf, type QueueRef, queueRefOf } from "./history";
import { type MessageHistory, historiesOf } from "./by-message";
import type { Kit } from "../kit";
import type { Finding } from "./schemas";
import type { Scope } from "../scope";

type Kind = Finding["kind"];

const MAX_IDS = 100;
const ENDLESS_DELIVERIES = 10;

const ADVICE: Record<Kind, string> = {
  "late-delete":
    "The delete came after the lease had ended, so another worker could get the message: renew the lease while working, or take a longer one.",
  "late-renewal":
    "The renewal came after the lease had ended, so another worker could get the message: renew when half of the lease is left.",
  "endless-redelivery": `It has been delivered ${ENDLESS_DELIVERIES} times or more and nothing stops it: move it to a poison or dead-letter queue after a few attempts.`,
  "expired-unprocessed":
    "It expired before any worker finished it, and is lost: keep a worker on the queue, or give its messages longer to live.",
  "empty-polling":
    "Nearly every poll finds nothing, and each is billed: wait longer after an empty poll, or use long polling where the service has it.",
};

export async function findings({ sandbox, kit }: Scope): Promise<Finding[]> {
  await sandbox.engine.written();
  return findingsIn(kit, await historiesOf(kit.recorder.history.snapshot()));
}

function findingsIn({ sandbox: { engine }, consumers }: Kit, lives: MessageHistory[]): Finding[] {
  const found = new Map<string, Finding>();
  const findingFor = (kind: Kind, place: QueueRef): Finding => {
    const { namespace, region, name: queue } = place;
    const key = [kind, namespace, region, queue].join(" ");
    if (!found.has(key)) {
      const isNameShared = engine
        .queuesNamed(queue)
        .some((other) => other.record.namespace !== namespace || other.region !== region);
      const location = isNameShared && { ...ownerOf(place), region };
      found.set(key, { kind, queue, ...location, count: 0, messageIds: [], advice: ADVICE[kind] });
    }
    return found.get(key)!;
  };
  const guarded = new Set(
    engine.allQueues().flatMap((queue) => (queue.deadLetterQueue ? queueRefOf(queue) : [])),
  );
  for (const life of lives) {
    for (const [kind, place] of mistakesIn(life, guarded)) {
      const finding = findingFor(kind, place);
      if (++finding.count <= MAX_IDS) finding.messageIds.push(life.id);
    }
  }
  for (const [queue, { polls }] of consumers.byQueue) {
    if (polls.isWasteful) findingFor("empty-polling", queueRefOf(queue)).count = polls.emptyPolls;
  }
  return [...found.values()];
}

/** Each kind once, with the queue where it last happened. `guarded` are those with a dead-letter queue. */
function mistakesIn({ entries }: MessageHistory, guarded: Set<QueueRef>): Map<Kind, QueueRef> {
  const mistakes = new Map<Kind, QueueRef>();
  const lapsedTokens = new Set<number | undefined>();
  let previous: Entry | undefined;
  let deliveries = 0;
  for (const entry of entries) {
    const { type, place, token, cause, more } = entry;
    const lateAs = (attempt: string): unknown =>
      mistakes.set(attempt === "delete" ? "late-delete" : "late-renewal", place);
    if (more?.refusal) {
      if (lapsedTokens.has(token)) lateAs(more.refusal.attempt);
      continue;
    }
    const isByWorker = Boolean(cause?.client);
    if (isByWorker && previous && endsLease(previous) && (type === "deleted" || type === "updated"))
      lateAs(type === "deleted" ? "delete" : "renew");
    if (endsLease(entry)) lapsedTokens.add(token);
    if (type === "expired") mistakes.set("expired-unprocessed", place);
    if (type === "received" && ++deliveries >= ENDLESS_DELIVERIES && !guarded.has(place))
      mistakes.set("endless-redelivery", place);
    if (isByWorker && type === "deleted") mistakes.delete("endless-redelivery");
    if (more?.from) deliveries = 0;
    previous = entry;
  }
  return mistakes;
}

/** The test kit ends a lease as time would. */
function endsLease({ type, cause, dequeueCount }: Entry): boolean {
  return type === "lapsed" || (type === "released" && !cause?.client && dequeueCount > 0);
}
