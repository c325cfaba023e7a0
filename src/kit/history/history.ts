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
export interface Entry {
  type: TraceEventType;
  time: number;
  id: string;
  place: QueueRef;
  cause: Cause | undefined;
  /** For a refusal, the token that the client showed. */
  token: number | undefined;
  dequeueCount: number;
  hiddenMs: number;
  text: string | undefined;
  more: { from?: QueueRef; previousId?: string; refusal?: Refusal; push?: Push } | undefined;
}

export const MAX_TEXT_LENGTH = 16 * KIB;
const MAX_BYTES = 16 * MIB;
/** What a realm may keep even when others have used up the process's share. */
const MIN_BYTES = 128 * KIB;
const CHUNK_BYTES = 32 * KIB;
/** With its id and its cause, which it may be the last to hold. */
const ENTRY_BYTES = 250;
/** What a move, a push or a refusal adds. */
const MORE_BYTES = 100;

const places = new WeakMap<Queue, QueueRef>();

export function queueRefOf(queue: Queue): QueueRef {
  let place = places.get(queue);
  if (!place)
    places.set(
      queue,
      (place = { namespace: queue.record.namespace, name: queue.name, region: queue.region }),
    );
  return place;
}

export function ownerOf({ namespace }: QueueRef): { protocol: string; account: string } {
  const [protocol = "", account = ""] = namespace.split("/");
  return { protocol, account };
}

/** One character too many is kept, which shows that it was cut. */
export function textToKeep(text: string): string {
  return detach(text.slice(0, MAX_TEXT_LENGTH + 1));
}

/** The latest events of a realm's messages, in one flat list, so that recording one costs no search. */
export class History {
  /** Since the start, whatever has been forgotten. */
  readonly counts: Partial<Record<TraceEventType, number>> = {};
  hasForgotten = false;
  private chunks: { entries: Entry[]; bytes: number }[] = [];
  private bytes = 0;
  private readonly memory = new MemoryReservation(processBudget.history);

  /** Oldest first, in parts that are quick to go through. What is recorded later is not in it. */
  snapshot(): Entry[][] {
    return this.chunks.map(({ entries }, index) =>
      index === this.chunks.length - 1 ? [...entries] : entries,
    );
  }

  note(event: EngineEvent): void {
    if (!("message" in event)) {
      if (event.type !== "cleared" && event.type !== "queue-deleted") return;
      return this.addPlain("cleared", event.time, "", event.queue, event.cause);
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
      place: queueRefOf(event.queue),
      cause: event.cause,
      token: message.token,
      dequeueCount: message.dequeueCount,
      hiddenMs: Math.max(0, message.visibleAt - time),
      text: body && !isTextKnown ? textToKeep(body.text) : undefined,
      more: from ? { from: queueRefOf(from), previousId } : push && { push },
    });
  }

  noteRefusal(
    queue: Queue,
    { id, token, text }: { id: string; token?: number; text?: string },
    { time, cause, refusal }: { time: number; cause: Cause; refusal: Refusal },
  ): void {
    const kept = { token, text: text && textToKeep(text), more: { refusal } };
    this.addPlain("refused", time, id, queue, cause, kept);
  }

  clear(): void {
    this.chunks = [];
    this.bytes = 0;
    this.hasForgotten = false;
    this.memory.release();
  }

  private addPlain(
    type: TraceEventType,
    time: number,
    id: string,
    queue: Queue,
    cause: Cause | undefined,
    { token, text, more }: Partial<Entry> = {},
  ): void {
    this.add({
      type,
      time,
      id,
      place: queueRefOf(queue),
      cause,
      token,
      dequeueCount: 0,
      hiddenMs: 0,
      text,
      more,
    });
  }

  private add(entry: Entry): void {
    this.counts[entry.type] = (this.counts[entry.type] ?? 0) + 1;
    let chunk = this.chunks.at(-1);
    if (!chunk || chunk.bytes >= CHUNK_BYTES) {
      this.makeRoom();
      this.chunks.push((chunk = { entries: [], bytes: 0 }));
    }
    const characters = (entry.text?.length ?? 0) + (entry.more?.refusal?.reason.length ?? 0);
    const bytes = ENTRY_BYTES + (entry.more ? MORE_BYTES : 0) + 2 * characters;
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
