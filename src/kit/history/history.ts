import { MemoryReservation, processBudget } from "../../engine/budget";
import type { Engine, EngineEvent } from "../../engine/engine";
import type { Cause, Push, Removal } from "../../engine/events";
import type { Queue } from "../../engine/queue";
import type { EventCounts, TraceEventType, TraceGap } from "./schemas";
import { detach } from "../../util/log";
import { KIB, MIB } from "../../util/units";

/** Names a queue without keeping it, and so its messages, alive. */
export interface QueueRef {
  namespace: string;
  name: string;
  region: string | undefined;
  isDeleted?: true;
}

/** Why an attempt on a message came to nothing. */
export interface Refusal {
  attempt: "send" | "delete" | "renew";
  /** The answer that the client got, which may be "OK". */
  outcome: string;
  reason: string;
  /** The message was there, and had another token than the one shown. */
  isStale?: boolean;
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
  details: EventDetails | undefined;
}

interface EventDetails {
  from?: QueueRef;
  previousId?: string;
  refusal?: Refusal;
  push?: Push;
  /** Why it went, if no request named it. */
  removal?: Removal | "queue-deleted";
  /** For a late delivery: whether the queue's dead-letter policy still allowed it. */
  isWithinLimit?: boolean;
  /** These come with the text. Properties that are longer than a text may be are left out. */
  group?: string;
  /** As JSON, since their strings may be slices that keep a whole request alive. */
  properties?: string;
  lacksProperties?: boolean;
}

/** Where a history begins, and why there. Its time is on the calendar of message time. */
export interface HistoryStart {
  kind: Extract<TraceGap["kind"], "start" | "restart" | "reset" | "forgotten">;
  time: number;
}

/** So many deliveries of one message are a finding, unless something is going to stop them. */
export const MANY_DELIVERIES = 10;

export const MAX_TEXT_LENGTH = 16 * KIB;
const MAX_BYTES = 16 * MIB;
/** What a sandbox may keep even when others have used up the process's share. */
const MIN_BYTES = 128 * KIB;
const CHUNK_BYTES = 32 * KIB;
/** With its id and its cause, which nothing else may be keeping alive. */
const ENTRY_BYTES = 330;
/** What any details add. */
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
  readonly counts: Partial<EventCounts> = {};
  start: HistoryStart;
  private chunks: { entries: RecordedEvent[]; bytes: number; lastSequence: number }[] = [];
  private bytes = 0;
  /** The sequence of the last message whose arrival, and so whose text, it does not have. */
  private unknownUpTo: number;
  private lastSequence = 0;
  private readonly memory = new MemoryReservation(processBudget.history);

  /** The engine has just been loaded. */
  constructor(private readonly engine: Engine) {
    this.unknownUpTo = engine.usage.serial;
    this.start = this.startAt(this.unknownUpTo > 0 ? "restart" : "start");
  }

  /** Oldest first, in parts that are quick to go through. What is recorded later is not in it. */
  snapshot(): RecordedEvent[][] {
    return this.chunks.map(({ entries }, index) =>
      index === this.chunks.length - 1 ? [...entries] : entries,
    );
  }

  note(event: EngineEvent): void {
    if (!("message" in event)) return this.noteQueueEvent(event);
    const { type, time, queue, message, from, previousId, push, removal } = event;
    if (type === "appeared") return this.count(type);
    const body = type === "received" && message.sequence > this.unknownUpTo ? undefined : event.body;
    this.lastSequence = Math.max(this.lastSequence, message.sequence);
    let details: EventDetails | undefined;
    if (from ?? push ?? removal) details = { from: from && queueRefOf(from), previousId, push, removal };
    if (type === "received" && message.dequeueCount >= MANY_DELIVERIES)
      details = { isWithinLimit: message.dequeueCount <= (queue.policy.deadLetter?.maxReceives ?? 0) };
    if (body && (body.properties ?? message.group)) {
      const json = JSON.stringify(body.properties) ?? "";
      const lacksProperties = json.length > MAX_TEXT_LENGTH;
      details = {
        ...details,
        group: message.group,
        properties: lacksProperties ? "" : json,
        lacksProperties,
      };
    }
    const entry: RecordedEvent = {
      type: removal === "given-up" ? removal : type,
      time,
      id: message.id,
      queueRef: queueRefOf(queue),
      cause: event.cause,
      token: message.token,
      dequeueCount: message.dequeueCount,
      hiddenMs: Math.max(0, message.visibleAt - time),
      text: body && textToKeep(body.text),
      details,
    };
    this.add(entry);
    // The test kit can put a job in buried.
    if (type === "sent" && message.state === "buried")
      this.add(plainEvent("buried", time, message.id, queue, event.cause));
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
    this.start = this.startAt("reset");
    this.memory.release();
  }

  private noteQueueEvent({ type, time, queue, cause }: EngineEvent): void {
    if (type !== "cleared" && type !== "queue-deleted") return;
    const entry = plainEvent("cleared", time, "", queue, cause);
    if (type === "queue-deleted") {
      entry.queueRef.isDeleted = true;
      entry.details = { removal: type };
    }
    this.add(entry);
  }

  private startAt(kind: HistoryStart["kind"], time = this.engine.clock.now()): HistoryStart {
    return { kind, time: this.engine.clock.toCalendar(time) };
  }

  private count(type: keyof EventCounts): void {
    this.counts[type] = (this.counts[type] ?? 0) + 1;
  }

  private add(entry: RecordedEvent): void {
    this.count(entry.type);
    let chunk = this.chunks.at(-1);
    if (!chunk || chunk.bytes >= CHUNK_BYTES) {
      this.makeRoom();
      this.chunks.push((chunk = { entries: [], bytes: 0, lastSequence: 0 }));
    }
    const characters = (entry.text?.length ?? 0) + (entry.details ? lengthOf(entry.details) : 0);
    const bytes = ENTRY_BYTES + (entry.details ? DETAILS_BYTES : 0) + 2 * characters;
    chunk.entries.push(entry);
    chunk.bytes += bytes;
    chunk.lastSequence = this.lastSequence;
    this.bytes += bytes;
    this.memory.add(bytes);
  }

  private makeRoom(): void {
    while (this.bytes > MAX_BYTES || (this.bytes > MIN_BYTES && this.memory.pool.freeBytes < 0)) {
      const { entries, bytes, lastSequence } = this.chunks.shift()!;
      this.bytes -= bytes;
      this.memory.add(-bytes);
      this.unknownUpTo = Math.max(this.unknownUpTo, lastSequence);
      this.start = this.startAt("forgotten", entries.at(-1)!.time);
    }
  }
}

function lengthOf({ refusal, group = "", properties = "" }: EventDetails): number {
  return (refusal?.reason.length ?? 0) + group.length + properties.length;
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
