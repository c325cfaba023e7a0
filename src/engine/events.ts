import type { Clock } from "./clock";
import type { Body, Message } from "./message";

export type MessageEventType =
  | "sent"
  | "received"
  /** Its lease, delay or text was changed. */
  | "updated"
  /** Its lease or delay was ended early. */
  | "released"
  /** Its delay ran out. */
  | "appeared"
  /** Its lease ran out. */
  | "lapsed"
  | "deleted"
  | "expired"
  | "set-aside"
  | "buried"
  | "kicked"
  /** An attempt to push it to a subscriber has ended, with or without success. */
  | "pushed"
  /** These two happen in the queue that it arrives in. */
  | "moved"
  | "dead-lettered";

/** The request behind an event. The fields that can be written are filled in when it is answered. */
export interface Cause {
  readonly client: string;
  readonly worker: string | undefined;
  /** Of this start of the worker: a restart keeps only the name. */
  readonly workerId: string | undefined;
  readonly operation: string;
  request: number | undefined;
  fault: { id: string; effect: string } | undefined;
  /** The same for all the attempts of one call. Known only where a retry is possible. */
  sdkCall: { readonly hasLostReply: boolean; firstRequest?: number } | undefined;
  /** The id that the client gave its request, if any. */
  callId: string;
}

/** The request that is making changes now. */
export interface Actor {
  readonly cause: Cause;
  noteChanged(messageId: string): void;
}

export interface Push {
  subscriber: string;
  /** The subscriber's answer, or why there was none. */
  outcome: string;
}

/** Why the service itself deleted a message: its push succeeded or ran out of tries, or it was a fault's duplicate. */
export type Removal = "delivered" | "given-up" | "duplicate";

interface BaseEvent<Queue> {
  queue: Queue;
  time: number;
  /** Undefined if a timer caused it. */
  cause: Cause | undefined;
}

export interface MessageEventDetails<Queue> {
  /** Given when it arrives, when it is received, and when its text changes. */
  body?: Body;
  /** The queue that it left. */
  from?: Queue;
  /** Given when a move has changed its id. */
  previousId?: string;
  push?: Push;
  removal?: Removal;
}

interface MessageEvent<Queue> extends BaseEvent<Queue>, MessageEventDetails<Queue> {
  type: MessageEventType;
  /** As it was just after the event. */
  message: Readonly<Message>;
}

export type QueueEventType = "queue-created" | "queue-changed" | "queue-deleted" | "cleared";
export type ChangeEvent<Queue> = MessageEvent<Queue> | (BaseEvent<Queue> & { type: QueueEventType });
type Listener<Queue> = (event: ChangeEvent<Queue>) => void;

/**
 * Tells listeners of each change, in order, once it is stored, or for a lazy change once all the others before it are.
 * A change that could not be stored is not published.
 */
export class Events<Queue> {
  /** Set for the length of one synchronous step. */
  actor: Actor | undefined;
  private readonly listeners = new Set<Listener<Queue>>();
  private readonly immediateListeners: Listener<Queue>[] = [];
  private unwritten: { written: Promise<void>; events: ChangeEvent<Queue>[] } | undefined;

  constructor(
    private readonly store: { writtenExceptLazy(): Promise<void> },
    private readonly clock: Clock,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** Returns a function that removes the listener. */
  listen(listener: Listener<Queue>): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** For a protocol that keeps its own state up to date: it is called at once, before the change is stored. */
  listenAtOnce(listener: Listener<Queue>): void {
    this.immediateListeners.push(listener);
  }

  recordQueueEvent(type: QueueEventType, queue: Queue): void {
    this.record({ type, queue, time: this.clock.now(), cause: this.actor?.cause });
  }

  /** With `dueAt` a timer caused it, so it has no actor, even if a request was the first to notice. */
  recordMessageEvent(
    type: MessageEventType,
    queue: Queue,
    message: Message,
    { body, from, previousId, push, removal }: MessageEventDetails<Queue> = {},
    dueAt?: number,
  ): void {
    const actor = dueAt === undefined ? this.actor : undefined;
    const time = dueAt ?? this.clock.now();
    const cause = actor?.cause;
    actor?.noteChanged(message.id);
    this.record({ type, queue, time, cause, message: { ...message }, body, from, previousId, push, removal });
  }

  /** The change must have been given to the store already. */
  private record(event: ChangeEvent<Queue>): void {
    const written = this.store.writtenExceptLazy();
    if (this.unwritten?.written !== written) {
      const batch = (this.unwritten = { written, events: [] });
      const close = (): void => void (this.unwritten === batch && (this.unwritten = undefined));
      written.then(() => {
        close();
        this.publish(batch.events);
      }, close);
    }
    this.unwritten.events.push(event);
    for (const listener of this.immediateListeners) listener(event);
  }

  private publish(events: ChangeEvent<Queue>[]): void {
    for (const event of events) {
      for (const listener of this.listeners) {
        try {
          listener(event);
        } catch (error) {
          this.onError(error);
        }
      }
    }
  }
}
