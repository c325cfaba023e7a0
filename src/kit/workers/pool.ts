// The workers that a test runs through us: their starts, their crashes, and whether they can ever settle.
import type { EngineEvent } from "../../engine/engine";
import type { Queue } from "../../engine/queue";
import type { Sandbox, WorkerAccess } from "../../sandbox/sandbox";
import { ControlError } from "../../util/control-error";
import { realNow } from "../../util/real-time";
import { Signal } from "../../util/signal";
import { WorkerCalls } from "./calls";
import type { ConsumerActivity } from "./consumer-activity";
import { Scheduler } from "./scheduler";
import { WorkerSteps } from "./steps";
import { Worker } from "./worker";

export const MAX_WORKERS = 64;
/** The credentials of earlier starts are kept, so that their calls can be told and ignored. */
const MAX_DEAD_WORKERS = 64;
/** With nothing done in between. It is not started again after that. */
const MAX_CRASHES_IN_A_ROW = 5;
/** Of one message, while someone waits for the workers to settle. */
const MAX_DELIVERIES = 25;
const MAX_CRASHES_KEPT = 100;
const MAX_LINES_KEPT = 20;
const ENDINGS: EngineEvent["type"][] = ["deleted", "expired", "lapsed", "buried", "moved", "dead-lettered"];

/** A start of a worker, with each protocol's settings for it. */
export interface StartedWorker {
  worker: Worker;
  access: Map<string, WorkerAccess>;
}

export class WorkerPool {
  /** The latest start of each. */
  readonly workers: Worker[] = [];
  readonly queuesRead = new Set<Queue>();
  /** By a queue's name: after how many deliveries a worker's host sets a message aside. */
  readonly maxDeliveries = new Map<string, number>();
  readonly scheduler: Scheduler;
  readonly calls: WorkerCalls;
  readonly steps: WorkerSteps;
  /** The crashes that were the workers' own doing. */
  readonly crashes: { worker: string; queue: Queue | undefined; error: string }[] = [];
  /** In message time, by id: when a start crashed by its own doing, or lost its host. */
  readonly deaths = new Map<string, number>();
  /** Why the workers can never settle, once that is clear. */
  failure: string | undefined;
  readonly failed = new Signal();
  /** Whether a worker's host gave that reason. A run of the clock then fails too. */
  hasHostFailed = false;
  /** The last that the workers logged or that their steps threw, for a test that fails. */
  readonly lastLines: string[] = [];
  hasBeenUsed = false;
  /** Tells of what is no queue call: a start, a stop, a step. */
  onNote: (worker: Worker, text: string) => void = () => {};
  readonly firstAdded = new Signal();
  private readonly starts = new Map<string, StartedWorker>();
  private readonly numbers = new Map<string, number>();
  private readonly crashesInARow = new Map<string, number>();
  private readonly deliveryCounts = new Map<string, number>();
  private lastId = 0;

  constructor(
    private readonly sandbox: Sandbox,
    consumers: ConsumerActivity,
  ) {
    this.scheduler = new Scheduler(sandbox, consumers, this.workers, this.queuesRead);
    this.calls = new WorkerCalls(sandbox, this.scheduler, this.queuesRead);
    this.steps = new WorkerSteps(this.calls, ({ worker, name, detail }, error) =>
      this.keepLine(worker, `${name}(${detail}) threw ${error}`),
    );
    sandbox.engine.events.listen((event) => this.noteEvent(event));
    sandbox.closing.listen(() => {
      this.killAll();
      for (const { access } of this.starts.values()) for (const one of access.values()) one.remove();
    });
  }

  async add(group: string, count: number): Promise<StartedWorker[]> {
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
  async replace(worker: Worker, error: string | undefined): Promise<StartedWorker | undefined> {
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

  noteLog(worker: Worker, text: string): void {
    this.keepLine(worker, `logged: ${text}`);
    this.onNote(worker, `logged: ${text}`);
  }

  noteHostFailure(reason: string): void {
    this.hasHostFailed = true;
    this.fail(reason);
  }

  /** It is told only once. */
  takeFailure(): string {
    const { failure = "" } = this;
    this.failure = undefined;
    this.failed.isLatched = this.hasHostFailed = false;
    return failure;
  }

  killAll(): void {
    for (const worker of this.workers.splice(0)) worker.kill("end");
    this.scheduler.isExploring = false;
    this.scheduler.wake();
  }

  private keepLine({ name }: Worker, text: string): void {
    if (this.lastLines.push(`${name} ${text}`) > MAX_LINES_KEPT) this.lastLines.shift();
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
      // A duplicate is released by the very receive that delivers it.
      if (isGivenBack && !worker.isReceivingBy(event.cause!.operation)) worker.closeDeliveries(1);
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
    if (count === MAX_DELIVERIES + (this.maxDeliveries.get(queue.name) ?? 0))
      this.fail(
        `A message in "${queue.name}" has been delivered ${count} times, and no worker finishes it or sets it aside.`,
      );
  }

  private fail(reason: string): void {
    this.failure ??= reason;
    this.failed.latch();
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

  private async admit(worker: Worker): Promise<StartedWorker> {
    const started: StartedWorker = { worker, access: new Map() };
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
