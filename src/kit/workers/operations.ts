import { ControlError } from "../../util/control-error";
import { deferred } from "../../util/deferred";
import { formatDuration } from "../../util/duration";
import { shorten } from "../../util/log";
import { plural } from "../../util/plural";
import { clearTimeout, setTimeout, sleep } from "../../util/real-time";
import { readDuration } from "../../util/schema/checks";
import { DAY } from "../../util/units";
import type { Kit } from "../kit";
import { interruptionOf, type Scope } from "../scope";
import { ClockSkipper, CAREFUL_CALM_MS } from "./clock-skipper";
import { IdleDetector, LOOK_EVERY_MS } from "./idle-detector";
import { type StartedWorker, WorkerPool } from "./pool";
import type { NewStep, StepPermit, WorkerReport } from "./schemas";
import type { WorkerOrder } from "./worker";
import { describeLeftovers, describeWait, NO_WORKER_CALLS } from "./wording";

const MAX_ERROR_LENGTH = 300;
const SETTLED_AFTER_MS = 25;

/** It is made on first use, so that other requests pay nothing for it. */
export function poolOf(kit: Kit): WorkerPool {
  return (kit.workers ??= new WorkerPool(kit.sandbox, kit.consumers));
}

/** Resolves with the next start, if there is one. */
export async function reportWorker(
  { kit }: Scope,
  { id, event, error, text = "" }: WorkerReport,
): Promise<StartedWorker | undefined> {
  const pool = poolOf(kit);
  const worker = pool.find(id);
  if (event === "ended") return pool.replace(worker, error && shorten(error, MAX_ERROR_LENGTH));
  if (event === "logged" && !worker.isDead) pool.noteLog(worker, shorten(text, MAX_ERROR_LENGTH));
  if (event === "failed") pool.noteHostFailure(text);
  if (event === "left" && worker.messages.delete(text)) worker.closeDeliveries(1);
  if (event === "started") worker.hasStarted = true;
  if (event === "returned") worker.hasReturned = true;
  if (event === "stopping") worker.restarts = false;
  if (event === "stopping" && worker.state === "running") worker.shutDown();
  pool.scheduler.wake();
  return undefined;
}

/** With `after`, the host says that it has passed that order on, and waits for the next. */
export async function waitForOrder(
  { kit, context }: Scope,
  { id, after }: { id: string; after?: WorkerOrder },
): Promise<{ order: WorkerOrder }> {
  const pool = poolOf(kit);
  const worker = pool.find(id);
  if (after) worker.informed.resolve();
  const { promise, resolve } = deferred();
  const abandon = (): void => {
    worker.restarts = false;
    if (worker.state === "running") pool.noteDeath(worker);
    void pool.replace(worker, undefined);
  };
  const undos = [worker.ordered.listen(resolve), context.connection.onGone(abandon)];
  if (worker.order === after) await promise;
  for (const undo of undos) undo();
  return { order: worker.order! };
}

export function beginStep(
  { kit, context }: Scope,
  { id, name, detail = "", hasBegun = false }: NewStep,
): Promise<StepPermit> {
  const pool = poolOf(kit);
  return pool.steps.begin({ worker: pool.find(id), name, detail, hasBegun }, context);
}

export async function settle(scope: Scope, { timeout }: { timeout?: string }): Promise<void> {
  const { kit, sandbox, context } = scope;
  const timeoutMs = readDuration(timeout, "timeout", DAY) ?? kit.defaultWaitMs;
  const pool = poolOf(kit);
  const { promise, resolve, reject } = deferred();
  const timeUp = (): void => {
    const message = `The workers had not settled after ${formatDuration(timeoutMs)}. ${describeWait(pool, kit.consumers)}`;
    reject(new ControlError("Timeout", message));
  };
  const interrupt = (): void => reject(interruptionOf(sandbox));
  const timer = setTimeout(timeUp, timeoutMs);
  const undos = [
    () => clearTimeout(timer),
    sandbox.interruption.listen(interrupt),
    context.connection.onGone(interrupt),
    pool.failed.listen(() => reject(new ControlError("Conflict", pool.takeFailure()))),
    pool.hasBeenUsed ? pool.scheduler.whenIdle(resolve) : whenOthersSettle(kit, resolve),
  ];
  await promise.finally(() => undos.forEach((undo) => undo()));
  if (pool.hasBeenUsed && !pool.calls.hasSeenCall) throw new ControlError("Conflict", NO_WORKER_CALLS);
  const left = [...pool.queuesRead].filter((queue) => queue.counts().ready > 0);
  if (left.length > 0)
    throw new ControlError(
      "Conflict",
      `${plural(left.length, "queue")} cannot settle, because no worker takes what is left. ${describeLeftovers(left)}`,
    );
}

/** For workers that we did not start, of which we know only their requests. Returns the way to stop waiting. */
function whenOthersSettle(kit: Kit, resolve: () => void): () => void {
  const skipper = kit.chooseFault ? undefined : new ClockSkipper(kit, CAREFUL_CALM_MS);
  const detector = new IdleDetector(kit.consumers);
  let isStopped = false;
  const isSettled = (): boolean => {
    const readings = [...kit.consumers.byQueue];
    const areEmpty = readings.every(([queue, { emptyAt }]) => {
      const { ready, delayed, leased } = queue.counts();
      return (
        ready + delayed + leased === 0 && (emptyAt !== undefined || !detector.readQueues().includes(queue))
      );
    });
    return detector.look() && detector.lastedMs >= SETTLED_AFTER_MS && readings.length > 0 && areEmpty;
  };
  void (async () => {
    while (!isStopped && !kit.sandbox.engine.failure && !isSettled()) await sleep(LOOK_EVERY_MS);
    resolve();
  })();
  return () => {
    isStopped = true;
    void skipper?.stop();
  };
}
