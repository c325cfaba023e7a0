// A worker shares its process with the test. This gives it what a process of its own would: its timers, requests and
// sockets are known to be its own, an error that it leaves unhandled ends only itself, and it can be killed.
import type { Socket } from "node:net";
import { builtin } from "../../util/node";
import { nextLoopTurn } from "../../util/real-time";
import { currentInterval, type TimerList, type WorkerTimer } from "./timers";

const { AsyncLocalStorage, executionAsyncId } = builtin("node:async_hooks");
const storage = new AsyncLocalStorage<WorkerProcess | undefined>();

/** A request by node:http or by fetch. */
export interface OpenRequest {
  isToEmulator: boolean;
  /** Ends it without telling its caller. */
  drop(): void;
}

interface Immediate {
  _destroyed: boolean;
  _onImmediate: () => void;
}

export function currentProcess(): WorkerProcess | undefined {
  return storage.getStore();
}

/** Runs the emulator's own code, so that nothing that it starts is taken for a worker's. */
export function outsideWorkers<Result>(work: () => Result): Result {
  return currentProcess() ? storage.run(undefined, work) : work();
}

/** Runs a call of the control API. Its caller counts as running until it is answered, or with `waits` until it has arrived. */
export function callFromAnyProcess<Result>(call: () => Promise<Result>, waits: boolean): Promise<Result> {
  const caller = currentProcess();
  if (!caller) return call();
  caller.unseenTasks++;
  return outsideWorkers(() => {
    const answer = call();
    const done = (): void => void caller.unseenTasks--;
    (waits ? nextLoopTurn().then(nextLoopTurn) : answer).then(done, done);
    return answer;
  });
}

/** On some releases of Node the storage slows every promise, until it is told that it is not needed. */
export function forgetProcesses(): void {
  storage.disable();
  currentInterval.disable();
}

export class WorkerProcess {
  isDead = false;
  /** In real time: when it last gave work to another thread, whose end no hook shows. */
  usedThreadAt = 0;
  readonly requests = new Set<OpenRequest>();
  /** The handles of its sockets and servers. */
  readonly handles = new Set<object>();
  /** Work that will end soon and that no hook shows, such as a call of the control API. */
  unseenTasks = 0;
  private readonly immediates = new Set<Immediate>();
  /** What it set and sent in its latest stretch of code. A timer that is set along with a request is that one's time limit. */
  private latest: { id: number; timers: WorkerTimer[]; request?: OpenRequest } = { id: -1, timers: [] };

  /** `id` is its worker's. The scenario's own process has none. */
  constructor(
    readonly id: string | undefined,
    readonly timers: TimerList,
    readonly onError: (error: unknown) => void,
  ) {}

  get isRunning(): boolean {
    this.forgetPastImmediates();
    return this.immediates.size + this.unseenTasks > 0;
  }

  run<Result>(work: () => Result): Result {
    return storage.run(this, work);
  }

  async whileBusy<Result>(work: () => Promise<Result>): Promise<Result> {
    this.unseenTasks++;
    try {
      return await work();
    } finally {
      this.unseenTasks--;
      this.timers.onChange();
    }
  }

  addTimer(timer: WorkerTimer): void {
    const latest = this.latestStretch();
    latest.timers.push(timer);
    if (latest.request) this.markAsTimeLimit(timer, latest.request);
    if (this.isDead) void Promise.resolve().then(() => timer.cancel());
  }

  addImmediate(immediate: Immediate): void {
    if (this.isDead) immediate._onImmediate = () => {};
    this.forgetPastImmediates();
    this.immediates.add(immediate);
  }

  addRequest(request: OpenRequest): void {
    if (this.isDead) return void Promise.resolve().then(() => request.drop());
    this.requests.add(request);
    if (!request.isToEmulator) return;
    const interval = currentInterval.getStore();
    if (interval?.owner === this && this.timers.isHolding) interval.requests.add(request);
    const latest = this.latestStretch();
    latest.request = request;
    for (const timer of latest.timers) this.markAsTimeLimit(timer, request);
  }

  /** Nothing is thrown in it, so no `catch` or `finally` runs. Its other connections close, as a database must see. */
  kill(isEmulatorPort: (port: number) => boolean): void {
    this.isDead = true;
    this.timers.cancelAllOf(this);
    for (const immediate of this.immediates) immediate._onImmediate = () => {};
    for (const request of this.requests) request.drop();
    for (const handle of this.handles) {
      const key = Object.getOwnPropertySymbols(handle).find(
        ({ description }) => description === "owner_symbol",
      );
      const owner = key && (Reflect.get(handle, key) as (Socket & { close?: () => void }) | undefined);
      if (owner?.remotePort && isEmulatorPort(owner.remotePort))
        owner.removeAllListeners().on("error", () => {});
      // In its own context, so that the error which a client then raises is put down to this worker.
      this.run(() => (owner?.close ? owner.close() : owner?.destroy()));
    }
    this.requests.clear();
    this.handles.clear();
    this.immediates.clear();
  }

  private forgetPastImmediates(): void {
    for (const immediate of this.immediates) {
      if (!immediate._destroyed) break;
      this.immediates.delete(immediate);
    }
  }

  private markAsTimeLimit(timer: WorkerTimer, request: OpenRequest): void {
    timer.isTimeLimit = () => this.requests.has(request);
  }

  private latestStretch(): typeof this.latest {
    const id = executionAsyncId();
    return id === this.latest.id ? this.latest : (this.latest = { id, timers: [] });
  }
}
