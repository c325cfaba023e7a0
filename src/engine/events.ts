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
  /** These two happen in the queue that it arrives in. */
  | "moved"
  | "dead-lettered";

export interface MessageEvent {
  type: MessageEventType;
  queue: Queue;
  /** As it was just after the event. */
  message: Readonly<Message>;
  /** Given when it arrives, when it is received, and when its text changes. */
  body?: Body;
  /** The queue that it left. */
  from?: Queue;
}

export interface QueueEvent {
  type: "queue-created" | "queue-changed" | "queue-deleted" | "cleared";
  queue: Queue;
}

export type EngineEvent = MessageEvent | QueueEvent;
export type EventListener = (event: EngineEvent) => void;

/** Tells listeners of each change, in order, once it is stored. Of one that could not be stored, they never hear. */
export class Events {
  private readonly listeners = new Set<EventListener>();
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
