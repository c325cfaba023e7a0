import type { Body, Message } from "./message";
import type { Queue } from "./queue";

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
  /** An attempt to deliver it by a connection of our own has ended, well or not. */
  | "pushed"
  /** These two happen in the queue that it arrives in. */
  | "moved"
  | "dead-lettered";

/** The request behind an event. Its last two fields are filled in when it is answered. */
export interface Cause {
  readonly client: string;
  readonly operation: string;
  request: number | undefined;
  fault: { id: string; effect: string } | undefined;
}

/** Whoever is changing things. */
export interface Actor {
  readonly cause: Cause;
  noteChanged(messageId: string): void;
}

export interface Push {
  subscriber: string;
  /** The subscriber's answer, or why there was none. */
  outcome: string;
}

interface Occurrence {
  queue: Queue;
  time: number;
  /** Undefined for what the passing of time did. */
  cause: Cause | undefined;
}

export interface MessageEvent extends Occurrence {
  type: MessageEventType;
  /** As it was just after the event. */
  message: Readonly<Message>;
  /** Given when it arrives, when it is received, and when its text changes. */
  body?: Body;
  /** The queue that it left. */
  from?: Queue;
  /** Given when a move has changed its id. */
  previousId?: string;
  push?: Push;
}

export interface QueueEvent extends Occurrence {
  type: "queue-created" | "queue-changed" | "queue-deleted" | "cleared";
}

export type EngineEvent = MessageEvent | QueueEvent;
export type EventListener = (event: EngineEvent) => void;

/** Tells listeners of each change, in order, once it is stored. Of one that could not be stored, they never hear. */
export class Events {
  /** Set for the length of one synchronous step. */
  actor: Actor | undefined;
  private readonly listeners = new Set<EventListener>();
  private readonly bookkeepers: EventListener[] = [];
  private unwritten: { written: Promise<void>; events: EngineEvent[] } | undefined;

  constructor(
    private readonly store: { written(): Promise<void> },
    private readonly onError: (error: unknown) => void,
  ) {}

  /** Returns the way to stop listening. */
  listen(listener: EventListener): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** For a protocol that keeps books of its own: it hears within the step, before the change is stored. */
  listenAtOnce(listener: EventListener): void {
    this.bookkeepers.push(listener);
  }

  /** Call it after the change has been given to the store. */
  record(event: EngineEvent): void {
    const written = this.store.written();
    if (this.unwritten?.written !== written) {
      const batch = (this.unwritten = { written, events: [] });
      const close = (): void => void (this.unwritten === batch && (this.unwritten = undefined));
      written.then(() => {
        close();
        this.publish(batch.events);
      }, close);
    }
    this.unwritten.events.push(event);
    for (const listener of this.bookkeepers) listener(event);
  }

  private publish(events: EngineEvent[]): void {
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
