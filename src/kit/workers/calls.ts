// The way of a worker's queue call through the scheduler, and what the call shows of that worker.
import type { Queue } from "../../engine/queue";
import { Failure, type Outcome } from "../../sandbox/outcome";
import type { RequestContext } from "../../sandbox/request-context";
import { readMessageRefs } from "../../sandbox/request-target";
import type { Sandbox } from "../../sandbox/sandbox";
import { deferred } from "../../util/deferred";
import { realNow } from "../../util/real-time";
import type { Scheduler } from "./scheduler";
import type { SchedulerGate, Worker } from "./worker";

const MAX_REPEATS_KEPT = 1000;

export class WorkerCalls {
  hasSeenCall = false;
  /** Whether a worker has gone on with a message that the clock took from it, in the belief that it had finished. */
  hasMisjudged = false;
  /** Set for programs. They report no steps, so only a crash at a reply can come between a call and the work after it. */
  mayCrashAtReply = false;
  /** What is to happen once a call has been carried out, and before its worker knows. */
  readonly atReply = new WeakMap<RequestContext, () => void>();
  private readonly skippedTokens = new Set<number>();
  private deliveries = 0;

  constructor(
    private readonly sandbox: Sandbox,
    private readonly scheduler: Scheduler,
    private readonly queuesRead: Set<Queue>,
  ) {
    scheduler.onJump = (workers) => {
      for (const [id, queue] of workers.flatMap(({ messages }) => [...messages])) {
        const message = queue.find(id);
        if (message?.state === "leased") this.skippedTokens.add(message.token);
      }
    };
  }

  /** Resolves with whether it may go on. It may not if the worker is dead, or its client has left. */
  async pass(
    gate: Omit<SchedulerGate, "open">,
    { connection }: RequestContext,
    isAgain = false,
  ): Promise<boolean> {
    const { worker } = gate;
    const { scheduler } = this;
    const { promise, resolve } = deferred();
    const parked = { ...gate, cameInStep: worker.runningSteps > 0, open: resolve };
    worker.hasCalled = true;
    if (!worker.isDead && !scheduler.isOpen(parked)) {
      worker.gates = isAgain ? [parked, ...worker.gates] : [...worker.gates, parked];
      scheduler.patience.noteGates(worker);
      const undos = [
        connection.onGone(resolve),
        this.sandbox.interruption.listen(resolve),
        worker.ordered.listen(() => worker.isDead && resolve()),
      ];
      scheduler.wake();
      if (!connection.isGone) await promise;
      for (const undo of undos) undo();
      worker.gates = worker.gates.filter((one) => one !== parked);
      if (connection.isGone) return (scheduler.wake(), false);
    }
    scheduler.wake();
    return !worker.isDead;
  }

  /** `key` is its gate's, if it changed nothing. */
  noteDone(worker: Worker, name: string, key?: string, wasEmptyPoll = false): void {
    const { now = 0, lastSerial = 0 } = this.scheduler.patience.probe ?? {};
    if (worker.repeats.size >= MAX_REPEATS_KEPT) worker.repeats.clear();
    if (key !== undefined) worker.repeats.set(key, (worker.repeats.get(key) ?? 0) + 1);
    if (!wasEmptyPoll) worker.idleTimers = 0;
    // An empty poll must not put off the moment when its timers are taken for housekeeping.
    const time = wasEmptyPoll && worker.last.wasEmptyPoll ? worker.last.time : now;
    worker.last = { name, realTime: realNow(), time, serial: lastSerial, wasEmptyPoll };
    this.scheduler.wake();
  }

  beforeCall(context: RequestContext): Promise<void> | void {
    if (context.worker) return this.schedule(context, context.worker as Worker);
    this.scheduler.scenarioActiveAt = realNow();
  }

  beforeReply(context: RequestContext, outcome: Outcome): Promise<Outcome> | Outcome {
    if (context.worker) return this.release(context, context.worker as Worker, outcome);
    this.scheduler.wake();
    return outcome;
  }

  private async schedule(context: RequestContext, worker: Worker): Promise<void> {
    const { target } = context;
    this.hasSeenCall = true;
    const queues = target.messageRefs?.attempt === "receive" ? () => queuesPolledBy(context) : undefined;
    for (const queue of queues?.() ?? []) this.noteReader(worker, queue);
    if (this.skippedTokens.size > 0)
      this.hasMisjudged ||= (readMessageRefs(target)?.messages ?? []).some(({ token = 0 }) =>
        this.skippedTokens.has(token),
      );
    const { waitsForever } = target;
    const gate = { worker, key: keyOf(context), queues, waitsForever, isAboutQueue: !target.messageRefs };
    if (!(await this.pass(gate, context))) {
      context.isAbandoned = true;
      throw new Failure("injected", "");
    }
    if (this.scheduler.isActive || worker.state !== "running") context.endWait();
    worker.requests.add(context);
  }

  /** Resolves when the reply may go out, which for a dead worker is only once nobody is left to read it. */
  private async release(context: RequestContext, worker: Worker, outcome: Outcome): Promise<Outcome> {
    const { connection, sandbox } = context;
    if (worker.requests.delete(context) && !worker.isDead) this.noteCall(context, worker, outcome);
    if (!worker.isDead) this.atReply.get(context)?.();
    if (worker.state === "stopping") await worker.informed.promise;
    if (!worker.isDead && !context.isAbandoned) return outcome;
    const { promise, resolve } = deferred();
    const undos = [connection.onGone(resolve), sandbox.closing.listen(resolve)];
    if (!connection.isGone) await promise;
    for (const undo of undos) undo();
    return {
      status: 0,
      outcome: "Abandoned",
      reason: `${worker.name} has ended, or has given up this request.`,
    };
  }

  private noteCall(context: RequestContext, worker: Worker, { status, outcome }: Outcome): void {
    const { target, effects } = context;
    const attempt = target.messageRefs?.attempt;
    const isOk = outcome === "OK";
    const hasFailed = status === 0 || status >= 500 || status === 429;
    const isEmpty = attempt === "receive" && effects.messageIds.length === 0;
    if (hasFailed) this.scheduler.failedCalls++;
    if (attempt && !isEmpty) worker.hasActed = true;
    for (const queue of attempt === "receive" && isOk ? (effects.queuesRead ?? []) : []) {
      this.noteReader(worker, queue);
      if (isEmpty) this.scheduler.blockedAt.set(queue, queue.revision);
      for (const id of effects.messageIds) if (queue.find(id)?.dequeueCount) worker.messages.set(id, queue);
      if (!isEmpty) worker.lastServed = ++this.deliveries;
    }
    if (attempt === "receive" && isOk) worker.openDeliveries += effects.messageIds.length;
    if (attempt === "delete" && !hasFailed)
      worker.closeDeliveries(readMessageRefs(target)?.messages.length ?? 0);
    if (attempt === "delete")
      for (const { id = "" } of readMessageRefs(target)?.messages ?? []) worker.messages.delete(id);
    const isRepeatable = !hasFailed && (isEmpty || (!attempt && effects.messageIds.length === 0));
    // A receive that is refused, as when its queue is missing, is followed by a pause like an empty one.
    this.noteDone(worker, target.operation, isRepeatable ? keyOf(context) : undefined, isEmpty && !hasFailed);
  }

  noteReader(worker: Worker, queue: Queue): void {
    worker.queuesRead.add(queue);
    this.queuesRead.add(queue);
  }
}

function keyOf({ target: { protocol, operation, queue } }: RequestContext): string {
  return `${protocol} ${operation} ${queue}`;
}

function queuesPolledBy({ target, sandbox }: RequestContext): Queue[] {
  const first = readMessageRefs(target)?.queue;
  if (!first || !target.queues) return first ? [first] : [];
  return [...sandbox.engine.namespace(first.record.namespace).list()].filter(({ name }) =>
    target.queues!.has(name),
  );
}
