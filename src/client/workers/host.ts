// Runs a test's workers in this process.
import type { WorkerInfo } from "../../api/schemas";
import { isOwnPort } from "../../net/listen";
import { deferred } from "../../util/deferred";
import { messageOf, UsageError } from "../../util/errors";
import { shorten } from "../../util/log";
import { nodeGlobal } from "../../util/node";
import { nextLoopTurn } from "../../util/real-time";
import type { Transport } from "../transport";
import { intercept } from "./interception";
import { ProcessProbe } from "./probe";
import { outsideWorkers, WorkerProcess } from "./process";
import { StepReporter } from "./steps";
import { type RunningWorker, Supervisor } from "./supervisor";
import { watched } from "./watch";

/** What a worker has besides its client settings. */
export interface WorkerControls {
  /** Such as "worker 1". It stays the same across restarts. */
  readonly name: string;
  /** Aborts when it is to shut down. */
  readonly signal: AbortSignal;
  /** Makes each call of an async method a step, named such as "db.insert". */
  watch<Target extends object>(name: string, target: Target): Target;
  step<Result>(name: string, work: () => Result | Promise<Result>): Promise<Result>;
  /** Puts a line into the story of an explored run. */
  log(text: string): void;
  /** @internal */
  readonly internals: WorkerInternals;
}

/** @internal For the runner of Functions apps. */
export interface WorkerInternals {
  readonly id: string;
  readonly transport: Transport;
  /** Resolves with the error that it died of, if any. */
  readonly ended: Promise<string | undefined>;
  crash(error: unknown): void;
  /** Never resolves once it is dead, so that no more of its code runs. */
  whileAlive(): Promise<void>;
  /** A step whose arguments are shown. */
  step(name: string, args: unknown[], work: () => unknown): Promise<unknown>;
  /** Keeps the scheduler waiting for work that it cannot see, such as an import. */
  whileBusy<Result>(work: () => Promise<Result>): Promise<Result>;
}

export interface WorkerOptions {
  /** The default is 1. */
  count?: number;
  /** They are called by it and a number. The default is "worker". */
  name?: string;
}

export interface RunningWorkers {
  /** Resolves when they have stopped, or after 2 seconds when they have been killed. */
  stop(): Promise<void>;
  /** @internal Settles once none is left, for whatever reason. */
  readonly finished: Promise<void>;
}

/** It runs until the signal aborts, or returns what stops it: a function, or an object with `stop`. */
export type StartFunction<Worker> = (worker: Worker) => unknown;

const MAX_TEXT_LENGTH = 1000;

/** `Settings` are the client settings of every protocol. */
export class WorkerHost<Settings extends object> {
  readonly probe = new ProcessProbe();
  /** The explorer keeps it from run to run. */
  asyncNames = new Set<string>();
  private readonly groups = new Set<RunningWorkers>();
  private readonly starts = new Set<RunningWorker>();
  private registered: Promise<unknown> = Promise.resolve();
  private readonly supervisor: Supervisor;

  constructor(
    private readonly transport: Transport,
    private readonly settingsOf: (info: WorkerInfo) => Settings,
  ) {
    this.supervisor = new Supervisor(transport);
  }

  get isEmpty(): boolean {
    return this.groups.size === 0;
  }

  start(
    run: StartFunction<Settings & WorkerControls>,
    { count = 1, name, ...unknown }: WorkerOptions = {},
  ): RunningWorkers {
    if (typeof run !== "function")
      throw new UsageError("startWorkers needs a function that runs one worker.");
    if (Object.keys(unknown).length > 0)
      throw new UsageError(
        `There is no option "${Object.keys(unknown)[0]}". The options are count and name.`,
      );
    if (!Number.isInteger(count) || count < 1)
      throw new UsageError('The option "count" must be a whole number from 1.');
    const stopping = deferred();
    const adding = this.transport.useProbe?.(this.probe);
    const added = Promise.all([adding, this.transport.call("addWorkers", { count, name })]);
    const running = outsideWorkers(async () => {
      const release = intercept();
      try {
        const begin = (info: WorkerInfo): RunningWorker => this.begin(info, run);
        await Promise.all(
          (await added)[1].map((info) => this.supervisor.supervise(info, begin, stopping.promise)),
        );
      } finally {
        release();
        this.groups.delete(group);
      }
    });
    this.registered = Promise.all([this.registered, added]);
    // The test hears of a refusal from `settled` or `stop`.
    for (const promise of [running, this.registered]) promise.catch(() => {});
    const group = { stop: () => (stopping.resolve(), running), finished: running };
    this.groups.add(group);
    return group;
  }

  async settled(timeout: string | undefined): Promise<void> {
    await this.registered;
    await this.transport.call("settle", { timeout });
  }

  async stopAll(): Promise<void> {
    await Promise.allSettled([...this.groups].map((group) => group.stop()));
  }

  /** For the end of an explored run: each may clean up, but none is waited for. */
  async endAll(): Promise<void> {
    this.supervisor.isOver = true;
    const starts = [...this.starts];
    for (const start of starts) void start.shutDown();
    if (starts.length > 0) await nextLoopTurn();
    for (const start of starts) start.end();
  }

  private begin(info: WorkerInfo, run: StartFunction<Settings & WorkerControls>): RunningWorker {
    const { id, name } = info;
    const { promise: ended, resolve } = deferred<string | undefined>();
    const end = (error?: string): void => {
      if (process.isDead) return;
      process.kill(isOwnPort);
      this.probe.processes.delete(process);
      this.starts.delete(start);
      resolve(error);
    };
    const crash = (error: unknown): void => end(describeError(error));
    const process = new WorkerProcess(id, this.probe.list, crash);
    const steps = new StepReporter(this.transport, process, this.asyncNames);
    const controller = new nodeGlobal.AbortController();
    const controls: WorkerControls = {
      name,
      signal: controller.signal,
      watch: (title, target) => watched(steps, checkedName(title), checkedTarget(target)),
      step: (title, work) => steps.run(checkedName(title), [], work) as never,
      log: (text) =>
        this.supervisor.report({ id, event: "logged", text: shorten(String(text), MAX_TEXT_LENGTH) }),
      internals: {
        id,
        transport: this.transport,
        ended,
        crash,
        whileAlive: () => new Promise((resolve) => process.isDead || resolve()),
        step: (title, args, work) => steps.run(title, args, work),
        whileBusy: (work) => process.whileBusy(work),
      },
    };
    this.probe.processes.add(process);
    // Not a spread, which would lose the protocols' getters.
    const worker = Object.assign(this.settingsOf(info), controls);
    const started = process.run(async () => stopperOf(await run(worker)));
    started.then(
      (stopper) =>
        controller.signal.aborted ||
        process.isDead ||
        this.supervisor.report({ id, event: stopper ? "started" : "returned" }),
      (error: unknown) => fail(error),
    );
    // To be cut short by the signal is one way of stopping.
    const fail = (error: unknown): void =>
      controller.signal.aborted && isAbort(error) ? end() : crash(error);
    const shutDown = (): void => {
      if (controller.signal.aborted || process.isDead) return;
      process
        .run(async () => {
          controller.abort();
          await (
            await started
          )?.();
        })
        .then(() => end(), fail);
    };
    const start = { shutDown, ended, end };
    this.starts.add(start);
    return start;
  }
}

function stopperOf(value: unknown): (() => unknown) | undefined {
  if (typeof value === "function") return value as () => unknown;
  const stoppable = value as { stop?: () => unknown } | null | undefined;
  return typeof stoppable?.stop === "function" ? () => stoppable.stop!() : undefined;
}

function isAbort(error: unknown): boolean {
  return (error as Error | undefined)?.name === "AbortError";
}

function describeError(error: unknown): string {
  const name = (error as Error | undefined)?.name;
  return shorten(`${name && name !== "Error" ? `${name}: ` : ""}${messageOf(error)}`, MAX_TEXT_LENGTH);
}

function checkedName(name: string): string {
  if (typeof name !== "string" || name === "")
    throw new UsageError('A step needs a name first, as in watch("db", db).');
  return name;
}

function checkedTarget<Target>(target: Target): Target {
  if (Object(target) !== target)
    throw new UsageError('watch needs an object or a function, as in watch("db", db).');
  return target;
}
