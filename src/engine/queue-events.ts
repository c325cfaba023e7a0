import type { MessageEvent, MessageEventType, QueueEvent } from "./events";
import type { Message } from "./message";
import type { EngineContext, Queue } from "./queue";

/** Turns what happens in one queue into events, with their time and cause, and wakes whoever waits for it. */
export class QueueEvents {
  constructor(
    private readonly context: EngineContext,
    private readonly queue: Queue,
  ) {}

  ofQueue(type: QueueEvent["type"]): void {
    const { clock, events } = this.context;
    events.record({ type, queue: this.queue, time: clock.now(), cause: events.actor?.cause });
  }

  /** What fell due is nobody's doing, even if a request was the first to notice. */
  ofMessage(
    type: MessageEventType,
    message: Message,
    { body, from, previousId, push }: Partial<MessageEvent> = {},
    dueAt?: number,
  ): void {
    const { queue } = this;
    const { clock, events } = this.context;
    const actor = dueAt === undefined ? events.actor : undefined;
    const time = dueAt ?? clock.now();
    actor?.noteChanged(message.id);
    events.record({
      type,
      queue,
      time,
      cause: actor?.cause,
      message: { ...message },
      body,
      from,
      previousId,
      push,
    });
    // Even a deletion may have something for them, since the message may have been holding its group back.
    queue.waiters.signal();
  }
}
