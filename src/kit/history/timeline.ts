// All that happened in one explored run, in order and across workers.
import type { Cause } from "../../engine/events";
import type { EngineEvent } from "../../engine/engine";
import type { Queue } from "../../engine/queue";
import type { Outcome } from "../../sandbox/outcome";
import type { RequestContext } from "../../sandbox/request-context";
import { readMessageRefs } from "../../sandbox/request-target";
import type { Sandbox } from "../../sandbox/sandbox";
import { roughDuration } from "../../util/duration";
import { detach } from "../../util/log";
import type { FailedAttempt } from "./refusals";
import type { TimelineEntry } from "./schemas";
import { isServiceWork, quotation, REMOVALS } from "./wording";

const MAX_ENTRIES = 5000;
const TEXT_SHOWN = 60;
const TEXT_READ = 400;
const TEST = "test";
const SERVICE = "queue";
const NEW_SANDBOX: TimelineEntry = { atMs: 0, actor: TEST, text: "made a sandbox" };

const quoted = (text: string): string =>
  detach(quotation(text.slice(0, TEXT_READ), text.length > TEXT_READ, TEXT_SHOWN));

function actorOf(cause: Cause | undefined): string {
  if (!cause) return SERVICE;
  return isServiceWork(cause) ? cause.client : (cause.worker ?? (cause.client ? "client" : TEST));
}

export class Timeline {
  private readonly recorded: (TimelineEntry & { cause?: Cause })[] = [];
  /** By id, in order of arrival. */
  private readonly messages = new Map<string, { text: string; queue: Queue; wasDelivered: boolean }>();
  private readonly startedAt: number;
  private lastDelivery: { id: string; cause: Cause | undefined } | undefined;

  constructor(private readonly sandbox: Sandbox) {
    this.startedAt = sandbox.engine.clock.now();
    for (const queue of sandbox.engine.allQueues()) {
      for (const { message, body } of queue.read(queue.arrivedAfter(0), MAX_ENTRIES))
        this.add(TEST, `put ${this.learn(message.id, body.text, queue)} in ${queue.name}`);
    }
    sandbox.engine.events.listen((event) => this.noteEvent(event));
  }

  get messageCount(): number {
    return this.messages.size;
  }

  /** A call's fault is known only once it is answered, and is marked on its last line. */
  get entries(): TimelineEntry[] {
    return this.recorded.map(({ cause, ...entry }, index) => {
      const isLast = cause !== this.recorded[index + 1]?.cause;
      return { ...entry, fault: entry.fault ?? (isLast ? cause?.fault?.effect : undefined) };
    });
  }

  /** Returns the entry, for a step whose result is still to come. */
  add(
    actor: string,
    text: string,
    fault?: string,
    cause?: Cause,
    time = this.sandbox.engine.clock.now(),
  ): TimelineEntry {
    const entry = { atMs: Math.max(0, time - this.startedAt), actor, text, fault, cause };
    if (this.recorded.length < MAX_ENTRIES) this.recorded.push(entry);
    return entry;
  }

  /** Adds the story of a sandbox, whose times begin again from 0. */
  append({ entries }: Timeline): void {
    for (const { actor, text, fault, atMs } of entries.length > 0 ? [NEW_SANDBOX, ...entries] : [])
      this.add(actor, text, fault, undefined, this.startedAt + atMs);
  }

  /** Such as: DeleteMessage of "order 42". */
  describeCall({ target }: RequestContext): string {
    const texts = (readMessageRefs(target)?.messages ?? []).map(({ id = "", text }) =>
      text === undefined ? this.textOf(id) : quoted(text),
    );
    return `${target.operation}${texts.length > 0 ? ` of ${texts.join(", ")}` : ""}${target.queue && ` on ${target.queue}`}`;
  }

  /** Adds what left no event: a call that failed, or did nothing to a message that it named. */
  noteCall(context: RequestContext, { outcome }: Outcome, attempts: FailedAttempt[]): void {
    const { cause, effects, target } = context;
    const note = (text: string): unknown => this.add(actorOf(cause), text, undefined, cause);
    const failedEntries = [...(effects.failedEntries ?? [])];
    if (outcome !== "OK" && outcome !== "ResponseDropped" && !effects.failedEntries) {
      const why = attempts[0] && !cause.fault ? `. ${attempts[0].refusal.reason}` : "";
      if (target.messageRefs || cause.worker) note(`${this.describeCall(context)} failed: ${outcome}${why}`);
      return;
    }
    for (const { ref, refusal } of attempts) {
      const what = `${target.operation} of ${ref.text === undefined ? this.textOf(ref.id) : quoted(ref.text)}`;
      note(
        `${what} had no effect. ${failedEntries.length > 0 ? "Its entry of the batch failed." : refusal.reason}`,
      );
    }
    if (target.messageRefs?.attempt !== "send") return;
    for (const index of failedEntries) {
      const { text = "" } = readMessageRefs(target)?.messages[index] ?? {};
      note(`${quoted(text)} was not sent to ${target.queue}: its entry of the batch failed`);
    }
  }

  private noteEvent(event: EngineEvent): void {
    const text =
      "message" in event ? this.describe(event) : event.type === "cleared" && `cleared ${event.queue.name}`;
    if (text) this.add(actorOf(event.cause), text, undefined, event.cause, event.time);
  }

  private describe(event: Extract<EngineEvent, { message: unknown }>): string | undefined {
    const { type, queue, message, body, cause, from, push, removal, time } = event;
    const { id, dequeueCount, visibleAt } = message;
    const known = this.textOf(id);
    const hiddenFor = visibleAt > time ? roughDuration(visibleAt - time) : undefined;
    // A duplicate is made by ending the lease within the receive, which no worker did or saw.
    const isWithinReceive = cause && cause === this.lastDelivery?.cause && id === this.lastDelivery.id;
    if (type === "received") this.lastDelivery = { id, cause };
    const text = body ? this.learn(id, body.text, queue) : known;
    const sentences: Partial<Record<typeof type, () => string | undefined>> = {
      sent: () =>
        `${cause?.client ? `sent ${text} to` : `put ${text} in`} ${queue.name}${hiddenFor ? `, delayed ${hiddenFor}` : ""}`,
      received: () =>
        `received ${text} from ${queue.name}, delivery ${dequeueCount}${this.overtakenBy(id, queue)}`,
      updated: () => `hid ${known} for ${hiddenFor}${text === known ? "" : `, as ${text}`}`,
      released: () =>
        isWithinReceive ? undefined : `gave back ${text}${hiddenFor ? `, delayed ${hiddenFor}` : ""}`,
      lapsed: () => `the lease on ${text} ran out`,
      appeared: () => `${text} became ready`,
      deleted: () =>
        removal
          ? `${removal === "given-up" ? "gave up" : "removed"} ${text}. ${REMOVALS[removal]}`
          : `deleted ${text}`,
      expired: () => `${text} expired`,
      moved: () => `moved ${text} from ${from!.name} to ${queue.name}`,
      "dead-lettered": () => `${text} went from ${from!.name} to the dead-letter queue ${queue.name}`,
      pushed: () => `pushed ${text} to ${push!.subscriber}: ${push!.outcome}`,
    };
    return (sentences[type] ?? (() => `${type} ${text}`))();
  }

  /** Names the oldest message that is still waiting for its first delivery, if this one came after it. */
  private overtakenBy(id: string, queue: Queue): string {
    const message = this.messages.get(id);
    if (!message || message.wasDelivered) return "";
    message.wasDelivered = true;
    for (const [otherId, other] of this.messages) {
      if (otherId === id) break;
      if (other.queue === queue && !other.wasDelivered && queue.find(otherId))
        return `, ahead of ${other.text}`;
    }
    return "";
  }

  private learn(id: string, fullText: string, queue: Queue): string {
    const text = quoted(fullText);
    const wasDelivered = this.messages.get(id)?.wasDelivered ?? false;
    if (this.messages.size < MAX_ENTRIES) this.messages.set(id, { text, queue, wasDelivered });
    return text;
  }

  private textOf(id: string): string {
    return this.messages.get(id)?.text ?? "an unknown message";
  }
}
