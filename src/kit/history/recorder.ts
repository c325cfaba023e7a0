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
import { History, type QueueRef, queueRefOf } from "./history";
import type { PollRate } from "./poll-rate";
import { failedAttemptsOf, withReason } from "./refusals";
import { RequestLog } from "./request-log";
import type { EventCounts } from "./schemas";
import type { Timeline } from "./timeline";

type MessageTotals = Record<"sent" | "received" | "deleted", number>;

const COUNTED_AS: Partial<Record<EngineEvent["type"], keyof MessageTotals>> = {
  sent: "sent",
  moved: "sent",
  "dead-lettered": "sent",
  received: "received",
  deleted: "deleted",
};

const MAX_CALL_ID_LENGTH = 100;
const MAX_DELETED_QUEUES = 100;

export class Recorder {
  readonly history: History;
  readonly requestLog = new RequestLog();
  /** Kept only for an explored run. */
  timeline: Timeline | undefined;
  /** Of the latest deleted queues that were polled wastefully. */
  private pollsOfDeleted: [QueueRef, PollRate][] = [];
  private readonly totals = new WeakMap<Queue, MessageTotals>();

  constructor(
    private readonly sandbox: Sandbox,
    private readonly consumers: ConsumerActivity,
  ) {
    this.history = new History(sandbox.engine);
    sandbox.engine.events.listenAtOnce(
      ({ type, queue }) => type === "queue-deleted" && this.keepPollsOf(queue),
    );
    sandbox.engine.events.listen((event) => {
      this.history.note(event);
      const field = COUNTED_AS[event.type];
      if (field && !("removal" in event && event.removal === "given-up")) this.totalsOf(event.queue)[field]++;
    });
    sandbox.wasReset.listen(() => this.clear());
    sandbox.closed.listen(() => this.clear());
  }

  /** Since this process loaded the queue. */
  totalsOf(queue: Queue): MessageTotals {
    if (!this.totals.has(queue)) this.totals.set(queue, { sent: 0, received: 0, deleted: 0 });
    return this.totals.get(queue)!;
  }

  /** Since the start. */
  eventCounts(): Partial<EventCounts> {
    return { ...this.history.counts, ...this.sandbox.engine.clock.stepsTaken };
  }

  pollRates(): [QueueRef, PollRate][] {
    const present = [...this.consumers.byQueue].map(([queue, { polls }]): [QueueRef, PollRate] => [
      queueRefOf(queue),
      polls,
    ]);
    return [...this.pollsOfDeleted, ...present];
  }

  /** For a request that has its answer. */
  record(context: RequestContext, outcome: Outcome, hit: FaultHit | undefined): void {
    const { engine, resets } = this.sandbox;
    if (resets !== context.resetsAtEnd) return;
    const { cause, target, effects } = context;
    let logged = outcome;
    if (context.isAdmitted && !engine.failure) {
      this.recordPolls(context);
      const attempts = failedAttemptsOf(context, outcome);
      logged = withReason(outcome, attempts, target);
      this.timeline?.noteCall(context, outcome, attempts);
      for (const { queue, ref, refusal } of attempts) {
        this.history.noteRefusal(queue, ref, { time: engine.clock.now(), cause, refusal });
        effects.noteChanged(ref.id);
      }
    }
    const isWork = effects.messageIds.length > 0 || target.messageRefs?.attempt === "send";
    if (isWork && !outcome.leavesNoWork) this.consumers.work++;
    cause.fault = hit && { id: hit.id, effect: hit.effect ?? describeEffect(hit.rule) };
    cause.callId = target.callId.length > MAX_CALL_ID_LENGTH ? "" : target.callId;
    cause.request = this.requestLog.record(cause, target, logged, hit?.id, effects.messageIds);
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

  private keepPollsOf(queue: Queue): void {
    const polls = this.consumers.byQueue.get(queue)?.polls;
    if (polls?.isWasteful && this.pollsOfDeleted.push([queueRefOf(queue), polls]) > MAX_DELETED_QUEUES)
      this.pollsOfDeleted.shift();
  }

  private clear(): void {
    this.pollsOfDeleted = [];
    this.history.clear();
    this.requestLog.clear();
  }
}
