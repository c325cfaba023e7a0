// What has happened in a sandbox: the request log, and the history of each message.
import type { EngineEvent } from "../../engine/engine";
import type { Queue } from "../../engine/queue";
import type { Outcome } from "../../sandbox/outcome";
import type { RequestContext } from "../../sandbox/request-context";
import { readMessageRefs } from "../../sandbox/request-target";
import type { Sandbox } from "../../sandbox/sandbox";
import type { FaultHit } from "../faults/rules";
import { describeEffect } from "../faults/wording";
import type { ConsumerActivity } from "../workers/consumer-activity";
import { History } from "./history";
import { failedAttemptsOf } from "./refusals";
import { RequestLog } from "./request-log";
import type { Timeline } from "./timeline";

type MessageTotals = Record<"sent" | "received" | "deleted", number>;

const COUNTED_AS: Partial<Record<EngineEvent["type"], keyof MessageTotals>> = {
  sent: "sent",
  moved: "sent",
  "dead-lettered": "sent",
  received: "received",
  deleted: "deleted",
};

export class Recorder {
  readonly history = new History();
  readonly requestLog = new RequestLog();
  /** Kept only for an explored run. */
  timeline: Timeline | undefined;
  private readonly totals = new WeakMap<Queue, MessageTotals>();

  constructor(
    private readonly sandbox: Sandbox,
    private readonly consumers: ConsumerActivity,
  ) {
    sandbox.engine.events.listen((event) => {
      this.history.note(event);
      const field = COUNTED_AS[event.type];
      if (field) this.totalsOf(event.queue)[field]++;
    });
    sandbox.wasReset.listen(() => this.clear());
    sandbox.closed.listen(() => this.clear());
  }

  /** Since this process loaded the queue. */
  totalsOf(queue: Queue): MessageTotals {
    if (!this.totals.has(queue)) this.totals.set(queue, { sent: 0, received: 0, deleted: 0 });
    return this.totals.get(queue)!;
  }

  /** For a request that has its answer. */
  record(context: RequestContext, outcome: Outcome, hit: FaultHit | undefined): void {
    const { engine, resets } = this.sandbox;
    if (resets !== context.resetsAtEnd) return;
    const { cause, target, effects } = context;
    if (context.isAdmitted && !engine.failure) {
      this.recordPolls(context);
      const attempts = failedAttemptsOf(context, outcome);
      this.timeline?.noteCall(context, outcome, attempts);
      for (const { queue, ref, refusal } of attempts) {
        this.history.noteRefusal(queue, ref, { time: engine.clock.now(), cause, refusal });
        effects.noteChanged(ref.id);
      }
    }
    const isWork = effects.messageIds.length > 0 || target.messageRefs?.attempt === "send";
    if (isWork && !outcome.leavesNoWork) this.consumers.work++;
    cause.fault = hit && { id: hit.id, effect: describeEffect(hit.rule) };
    if (target.messageRefs?.attempt === "send" && target.queue.endsWith("-poison"))
      cause.poll = this.requestLog.pollWithId(target.callId);
    cause.request = this.requestLog.record(cause, target, outcome, hit?.id, effects.messageIds);
  }

  private recordPolls({ target, connection, worker, hasWaited, effects }: RequestContext): void {
    const { queuesRead, messageIds } = effects;
    for (const queue of queuesRead ?? [])
      this.consumers.notePoll(queue, worker ?? connection.socket, messageIds.length === 0, hasWaited);
    // A poll that failed still shows that someone is reading.
    const unread = !queuesRead && target.messageRefs?.attempt === "receive" && readMessageRefs(target)?.queue;
    if (!unread) return;
    this.consumers.noteRead(unread, 0);
    this.consumers.notePoll(unread, worker ?? connection.socket, false, hasWaited);
  }

  private clear(): void {
    this.history.clear();
    this.requestLog.clear();
  }
}
