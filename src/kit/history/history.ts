import { MemoryReservation, processBudget } from "../../engine/budget";
import type { EngineEvent } from "../../engine/engine";
import type { Cause, Push } from "../../engine/events";
import type { Queue } from "../../engine/queue";
import type { TraceEventType } from "./schemas";
import { detach } from "../../util/log";
import { KIB, MIB } from "../../util/units";

/** Names a queue without keeping it, and so its messages, alive. */
export interface QueueRef {
  namespace: string;
  name: string;
  region: string | undefined;
}

/** Why an attempt on a message came to nothing. */
export interface Refusal {
  attempt: "send" | "delete" | "renew";
  /** The answer that the client got, which may be "OK". */
  outcome: string;
  reason: string;
}

/** One thing that happened to a message or, with an empty id, to all those of a queue. */
export interface RecordedEvent {
  type: TraceEventType;
  time: number;
  id: string;
  queueRef: QueueRef;
  cause: Cause | undefined;
  /** For a refusal, the token that the client showed. */
  token: number | undefined;
  dequeueCount: number;
  hiddenMs: number;
  text: string | undefined;
  details: { from?: QueueRef; previousId?: string; refusal?: Refusal; push?: Push } | undefined;
}

export const MAX_TEXT_LENGTH = 16 * KIB;
const MAX_BYTES = 16 * MIB;
/** What a sandbox may keep even when others have used up the process's share. */
const MIN_BYTES = 128 * KIB;
const CHUNK_BYTES = 32 * KIB;
/** With its id and its cause, which nothing else may be keeping alive. */
const ENTRY_BYTES = 275;
/** What a move, a push or a refusal adds. */
const DETAILS_BYTES = 100;

const queueRefs = new WeakMap<Queue, QueueRef>();

export function queueRefOf(queue: Queue): QueueRef {
  let queueRef = queueRefs.get(queue);
  if (!queueRef)
    queueRefs.set(
      queue,
      (queueRef = { namespace: queue.record.namespace, name: queue.name, region: queue.region }),
    );
  return queueRef;
}

export function ownerOf({ namespace }: QueueRef): { protocol: string; account: string } {
  const [protocol = "", account = ""] = namespace.split("/");
  return { protocol, account };
}

/** One character too many is kept, which shows that it was cut. */
export function textToKeep(text: string): string {
  return detach(text.slice(0, MAX_TEXT_LENGTH + 1));
}

/** The latest events of a sandbox's messages, in one flat list, so that recording one costs no search. */
export class History {
  /** Since the start, whatever has been forgotten. */
  readonly counts: Partial<Record<TraceEventType, number>> = {};
  hasForgotten = false;
  private chunks: { entries: RecordedEvent[]; bytes: number }[] = [];
  private bytes = 0;
  private readonly memory = new MemoryReservation(processBudget.history);

  /** Oldest first, in parts that are quick to go through. What is recorded later is not in it. */
  snapshot(): RecordedEvent[][] {
    return this.chunks.map(({ entries }, index) =>
      index === this.chunks.length - 1 ? [...entries] : entries,
    );
  }

  note(event: EngineEvent): void {
    if (!("message" in event)) {
      if (event.type !== "cleared" && event.type !== "queue-deleted") return;
      return this.add(plainEvent("cleared", event.time, "", event.queue, event.cause));
    }
    const { type, time, message, body, from, previousId, push } = event;
    if (type === "appeared" || type === "set-aside") return;
    // Its text was noted when it came, unless that has been forgotten or was before the start.
    const isTextKnown =
      type === "received" && message.insertedAt >= (this.chunks[0]?.entries[0]?.time ?? Infinity);
    this.add({
      type,
      time,
      id: message.id,
      queueRef: queueRefOf(event.queue),
      cause: event.cause,
      token: message.token,
      dequeueCount: message.dequeueCount,
      hiddenMs: Math.max(0, message.visibleAt - time),
      text: body && !isTextKnown ? textToKeep(body.text) : undefined,
      details: from ? { from: queueRefOf(from), previousId } : push && { push },
    });
  }

  noteRefusal(
    queue: Queue,
    { id, token, text }: { id: string; token?: number; text?: string },
    { time, cause, refusal }: { time: number; cause: Cause; refusal: Refusal },
  ): void {
    const kept = { token, text: text && textToKeep(text), details: { refusal } };
    this.add(Object.assign(plainEvent("refused", time, id, queue, cause), kept));
  }

  clear(): void {
    this.chunks = [];
    this.bytes = 0;
    this.hasForgotten = false;
    this.memory.release();
  }

  private add(entry: RecordedEvent): void {
    this.counts[entry.type] = (this.counts[entry.type] ?? 0) + 1;
    let chunk = this.chunks.at(-1);
    if (!chunk || chunk.bytes >= CHUNK_BYTES) {
      this.makeRoom();
      this.chunks.push((chunk = { entries: [], bytes: 0 }));
    }
    const characters = (entry.text?.length ?? 0) + (entry.details?.refusal?.reason.length ?? 0);
    const bytes = ENTRY_BYTES + (entry.details ? DETAILS_BYTES : 0) + 2 * characters;
    chunk.entries.push(entry);
    chunk.bytes += bytes;
    this.bytes += bytes;
    this.memory.add(bytes);
  }

  private makeRoom(): void {
    while (this.bytes > MAX_BYTES || (this.bytes > MIN_BYTES && this.memory.pool.freeBytes < 0)) {
      const { bytes } = this.chunks.shift()!;
      this.bytes -= bytes;
      this.memory.add(-bytes);
      this.hasForgotten = true;
    }
  }
}

function plainEvent(
  type: TraceEventType,
  time: number,
  id: string,
  queue: Queue,
  cause: Cause | undefined,
): RecordedEvent {
  const blank = { token: undefined, dequeueCount: 0, hiddenMs: 0, text: undefined, details: undefined };
  return { type, time, id, queueRef: queueRefOf(queue), cause, ...blank };
}
