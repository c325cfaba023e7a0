// The workers that a test runs through us: who they are, and the way of their calls and steps through the scheduler.
import type { EngineEvent } from "../../engine/engine";
import type { Queue } from "../../engine/queue";
import { Failure, type Outcome } from "../../sandbox/outcome";
import type { RequestContext } from "../../sandbox/request-context";
import { readMessageRefs } from "../../sandbox/request-target";
import type { Sandbox, WorkerAccess } from "../../sandbox/sandbox";
import { ControlError } from "../../util/control-error";
import { deferred } from "../../util/deferred";
import { realNow } from "../../util/real-time";
import { Signal } from "../../util/signal";
import type { ConsumerActivity } from "./consumer-activity";
import { Scheduler } from "./scheduler";
import { Steps } from "./steps";
import { type Gate, Worker } from "./worker";

export const MAX_WORKERS = 64;
/** The credentials of earlier starts are kept, so that their calls can be told and ignored. */
const MAX_DEAD_WORKERS = 64;
/** With nothing done in between. It is not started again after that. */
const MAX_CRASHES_IN_A_ROW = 5;
/** Of one message, while someone waits for the workers to settle. */
const MAX_DELIVERIES = 25;
const MAX_REPEATS_KEPT = 1000;
const MAX_CRASHES_KEPT = 100;
const ENDINGS: EngineEvent["type"][] = ["deleted", "expired", "lapsed", "buried", "moved", "dead-lettered"];

/** A start of a worker, with each protocol's settings for it. */
export interface Started {
  worker: Worker;
  access: Map<string, WorkerAccess>;
}

export class WorkerPool {
  /** The latest start of each. */
  readonly workers: Worker[] = [];
  readonly queuesRead = new Set<Queue>();
  readonly scheduler: Scheduler;
  readonly steps: Steps = new Steps(this);
  /** The crashes that were the workers' own doing. */
  readonly crashes: { worker: string; queue: Queue | undefined; error: string }[] = [];
  /** In message time, by id: when a start crashed by its own doing, or lost its host. */
  readonly deaths = new Map<string, number>();
  /** Why the workers can never settle, once that is clear. */
  failure: string | undefined;
  readonly failed = new Signal();
  hasBeenUsed = false;
  hasSeenCall = false;
  /** Whether a worker has gone on with a message that the clock took from it, in the belief that it had finished. */
  hasMisjudged = false;
  /** Tells of what is no queue call: a start, a stop, a step. */
  onNote: (worker: Worker, text: string) => void = () => {};
  /** Set for programs. They report no steps, so only a crash at a reply can come between a call and the work after it. */
  mayCrashAtReply = false;
  /** What is to happen once a call has been carried out, and before its worker knows. */
  readonly atReply = new WeakMap<RequestContext, () => void>();
  readonly firstAdded = new Signal();
  private readonly starts = new Map<string, Started>();
  private readonly numbers = new Map<string, number>();
  private readonly crashesInARow = new Map<string, number>();
  private readonly skippedTokens = new Set<number>();
  private readonly deliveryCounts = new Map<string, number>();
  private lastId = 0;
  private deliveries = 0;

  constructor(
    private readonly sandbox: Sandbox,
    consumers: ConsumerActivity,
  ) {
    this.scheduler = new Scheduler(sandbox, consumers, this.workers, this.queuesRead);
    this.scheduler.onJump = (workers) => {
      for (const [id, queue] of workers.flatMap(({ messages }) => [...messages])) {
        const message = queue.find(id);
        if (message?.state === "leased") this.skippedTokens.add(message.token);
      }
    };
    sandbox.engine.events.listen((event) => this.noteEvent(event));
    sandbox.closing.listen(() => {
      this.killAll();
      for (const { access } of this.starts.values()) for (const one of access.values()) one.remove();
    });
  }

  async add(group: string, count: number): Promise<Started[]> {
    if (this.workers.length + count > MAX_WORKERS)
      throw new ControlError("Conflict", `A sandbox may have ${MAX_WORKERS} workers at a time.`);
    const last = this.numbers.get(group) ?? 0;
    this.numbers.set(group, last + count);
    this.hasBeenUsed = true;
    this.firstAdded.latch();
    const added = Array.from({ length: count }, (_, index) => this.newWorker(`${group} ${last + index + 1}`));
    this.workers.push(...added);
    return Promise.all(added.map((worker) => this.admit(worker)));
  }

  find(id: string): Worker {
    const worker = this.starts.get(id)?.worker;
    if (!worker) throw new ControlError("NotFound", `There is no worker ${id}.`);
    return worker;
  }

  /** For a start that is over. `error` is what ended it, if that was its own doing. Resolves with the next start. */
  async replace(worker: Worker, error: string | undefined): Promise<Started | undefined> {
    const index = this.workers.indexOf(worker);
    if (index < 0) return undefined;
    if (!worker.isDead) this.onNote(worker, error === undefined ? "stopped" : `crashed: ${error}`);
    else if (worker.wasTooSlow) this.onNote(worker, "did not stop, and was killed");
    if (error !== undefined && !worker.isDead) this.noteCrash(worker, error);
    worker.kill("end");
    for (const access of this.starts.get(worker.id)!.access.values()) access.end?.();
    this.scheduler.wake();
    if (!worker.restarts) return void this.workers.splice(index, 1);
    const next = (this.workers[index] = this.newWorker(worker.name));
    next.lastServed = worker.lastServed;
    this.onNote(next, "started again");
    return this.admit(next);
  }

  noteDeath({ id }: Worker): void {
    if (this.deaths.size < MAX_CRASHES_KEPT) this.deaths.set(id, this.sandbox.engine.clock.now());
  }

  /** It is told only once. */
  takeFailure(): string {
    const { failure = "" } = this;
    this.failure = undefined;
    this.failed.isLatched = false;
    return failure;
  }

  killAll(): void {
    for (const worker of this.workers.splice(0)) worker.kill("end");
    this.scheduler.isExploring = false;
    this.scheduler.wake();
  }

  /** Resolves with whether it may go on. It may not if the worker is dead, or its client has left. */
  async pass(gate: Omit<Gate, "open">, { connection }: RequestContext, isAgain = false): Promise<boolean> {
    const { worker } = gate;
    const { scheduler } = this;
    const { promise, resolve } = deferred();
    const parked = { ...gate, open: resolve };
    worker.hasCalled = true;
    if (!worker.isDead && !scheduler.isOpen(parked)) {
      worker.gates = isAgain ? [parked, ...worker.gates] : [...worker.gates, parked];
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
    if (!(await this.pass({ worker, key: keyOf(context), queues, waitsForever }, context))) {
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
    if (attempt === "delete")
      for (const { id = "" } of readMessageRefs(target)?.messages ?? []) worker.messages.delete(id);
    const isRepeatable = !hasFailed && (isEmpty || (!attempt && effects.messageIds.length === 0));
    // A receive that is refused, as when its queue is missing, is followed by a pause like an empty one.
    this.noteDone(worker, target.operation, isRepeatable ? keyOf(context) : undefined, isEmpty && !hasFailed);
  }

  private noteEvent(event: EngineEvent): void {
    if (event.type === "queue-deleted") this.queuesRead.delete(event.queue);
    if (event.type === "deleted") this.crashesInARow.clear();
    if (event.type === "deleted") this.deliveryCounts.delete(event.message.id);
    if (event.type === "received" && event.cause?.worker)
      this.noteDelivery(event.cause.worker, event.queue, event.message.id);
    if (event.cause && !event.cause.worker) this.scheduler.scenarioActiveAt = realNow();
    for (const worker of this.workers) {
      const isGivenBack = event.type === "released" && event.cause?.worker === worker.name;
      if ("message" in event && (isGivenBack || ENDINGS.includes(event.type)))
        worker.messages.delete(event.message.id);
      if (event.type === "cleared" || event.type === "queue-deleted")
        for (const [id, queue] of worker.messages) if (queue === event.queue) worker.messages.delete(id);
    }
    // A heartbeat is no news for the other workers.
    if (event.type !== "updated") this.scheduler.noteQueuesChanged();
  }

  private noteDelivery(worker: string, queue: Queue, id: string): void {
    this.crashesInARow.delete(worker);
    if (!this.scheduler.isActive || queue.deadLetterQueue) return;
    const count = (this.deliveryCounts.get(id) ?? 0) + 1;
    this.deliveryCounts.set(id, count);
    if (count === MAX_DELIVERIES)
      this.fail(
        `A message in "${queue.name}" has been delivered ${count} times, and no worker finishes it or sets it aside.`,
      );
  }

  private fail(reason: string): void {
    this.failure ??= reason;
    this.failed.latch();
  }

  private noteReader(worker: Worker, queue: Queue): void {
    worker.queuesRead.add(queue);
    this.queuesRead.add(queue);
  }

  private noteCrash(worker: Worker, error: string): void {
    const { name, queuesRead } = worker;
    const count = (this.crashesInARow.get(name) ?? 0) + 1;
    this.crashesInARow.set(name, count);
    this.noteDeath(worker);
    if (this.crashes.length < MAX_CRASHES_KEPT)
      this.crashes.push({ worker: name, queue: [...queuesRead][0], error });
    if (count < MAX_CRASHES_IN_A_ROW) return;
    worker.restarts = false;
    this.fail(`${name} crashed ${count} times without getting any work done: ${error}`);
  }

  private newWorker(name: string): Worker {
    const worker = new Worker(String(++this.lastId), name);
    worker.last.time = this.scheduler.patience.probe?.now ?? 0;
    return worker;
  }

  private async admit(worker: Worker): Promise<Started> {
    const started: Started = { worker, access: new Map() };
    this.starts.set(worker.id, started);
    for (const [name, binding] of this.sandbox.bindings) {
      const access = await binding.addWorker?.(worker);
      if (access) started.access.set(name, access);
    }
    const dead = [...this.starts.values()].filter((one) => one.worker.isDead);
    for (const old of dead.slice(0, -MAX_DEAD_WORKERS)) {
      this.starts.delete(old.worker.id);
      for (const access of old.access.values()) access.remove();
    }
    this.scheduler.wake();
    return started;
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
