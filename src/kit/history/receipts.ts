// Deletes and renewals that came with a lease that had ended, or with a receipt that had been replaced.
import type { RecordedEvent } from "./history";
import type { Finding } from "./schemas";
import { isServiceWork } from "./wording";

/** Of one message's events. Each kind once, with the event at which it last happened. */
export function receiptMistakesIn(entries: RecordedEvent[]): Map<Finding["kind"], RecordedEvent> {
  const mistakes = new Map<Finding["kind"], RecordedEvent>();
  /** What became of each token. The holder of an excused one could not have known better. */
  const fates = new Map<number | undefined, "lapsed" | "replaced" | "excused">();
  let wasDuplicated = false;
  let previous: RecordedEvent | undefined;
  for (const entry of entries) {
    const { type, token, cause, details } = entry;
    if (details?.refusal) {
      const { attempt, isStale } = details.refusal;
      const fate = fates.get(token) ?? (isStale && "replaced");
      if (fate === "lapsed") mistakes.set(attempt === "delete" ? "late-delete" : "late-renewal", entry);
      if (fate === "replaced" && attempt === "delete" && !wasDuplicated) mistakes.set("stale-receipt", entry);
      continue;
    }
    const isByWorker = cause?.client && !isServiceWork(cause) && !details?.removal;
    if (isByWorker && previous && endsLease(previous) && (type === "deleted" || type === "updated"))
      mistakes.set(type === "deleted" ? "late-delete" : "late-renewal", entry);

    const isReplacing = previous && previous.token !== token && !fates.has(previous.token) && !details?.from;
    // After a lost reply, the worker has never seen the receipt that its update made.
    if (isReplacing)
      fates.set(
        previous!.token,
        type !== "received" && cause?.sdkCall?.hasLostReply ? "excused" : "replaced",
      );
    // A sender may try to take its message back, and be too late.
    if (type === "sent") fates.set(token, "excused");
    if (endsLease(entry)) fates.set(token, "lapsed");
    // A fault makes a duplicate by ending the lease within the receive.
    wasDuplicated ||=
      type === "released" && previous?.type === "received" && cause !== undefined && cause === previous.cause;
    previous = entry;
  }
  return mistakes;
}

/** The test kit ends a lease as time would. */
function endsLease({ type, cause, dequeueCount }: RecordedEvent): boolean {
  return type === "lapsed" || (type === "released" && !cause?.client && dequeueCount > 0);
}
