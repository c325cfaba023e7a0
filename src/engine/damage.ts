import { type LogSink, printable } from "../util/log";
import { plural } from "../util/plural";
import type { Message } from "./message";

const MAX_NOTICES = 20;

/** What is known to be wrong with the stored data, for the log and the health check. */
export class Damage {
  private readonly notices: string[] = [];
  /** By generation. */
  private readonly lost = new Map<number, { queueName: string; messages: Set<Message> }>();

  constructor(private readonly log: LogSink | undefined) {}

  warn(notice: string): void {
    if (this.notices.push(notice) > MAX_NOTICES) this.notices.shift();
    this.log?.("warning", printable(notice));
  }

  isLost(generation: number, message: Message): boolean {
    return this.lost.get(generation)?.messages.has(message) ?? false;
  }

  noteLost(generation: number, queueName: string, message: Message): void {
    const lost = this.lost.get(generation) ?? { queueName, messages: new Set() };
    this.lost.set(generation, lost);
    if (lost.messages.has(message)) return;
    lost.messages.add(message);
    this.log?.(
      "warning",
      `Message ${message.id} of queue ${queueName} is damaged on disk, and is set aside.`,
    );
  }

  /** Without a message, it forgets the whole generation. */
  forget(generation: number, message?: Message): void {
    const messages = this.lost.get(generation)?.messages;
    if (message) messages?.delete(message);
    if (!message || messages?.size === 0) this.lost.delete(generation);
  }

  forgetMessages(): void {
    this.lost.clear();
  }

  describe(): string[] {
    const queues = [...this.lost.values()].map(
      ({ queueName, messages }) =>
        `Queue ${queueName} has ${plural(messages.size, "damaged message")}, set aside. ` +
        "Clear the queue, or stop the server and run `queuestone repair`.",
    );
    return [...this.notices, ...queues];
  }
}
