// A worker's pause, kept by the server: the scheduler then knows what will wake it, and need not wait in real time.
import type { Queue } from "../../engine/queue";
import { deferred } from "../../util/deferred";
import { readDuration } from "../../util/schema/checks";
import { accountFor, type Scope } from "../scope";
import { poolOf } from "./operations";
import type { SleepRequest } from "./schemas";
import type { SchedulerGate } from "./worker";

export async function sleepWorker(scope: Scope, input: SleepRequest): Promise<void> {
  const { kit, sandbox, context } = scope;
  const { clock, events } = sandbox.engine;
  const { scheduler, calls, maxDeliveries } = poolOf(kit);
  const worker = poolOf(kit).find(input.id);
  const delayMs = readDuration(input.delay, "delay");
  const wakesAt = delayMs === undefined ? undefined : clock.now() + delayMs;
  const namespace = input.queue === undefined ? undefined : accountFor(scope, input).queues;
  const queues = (): Queue[] => namespace?.named(input.queue!) ?? [];

  const { promise, resolve } = deferred();
  const wake = (): void => {
    worker.gates = worker.gates.filter((one) => one !== gate);
    resolve();
  };
  const gate: SchedulerGate = {
    worker,
    key: `sleep ${input.queue ?? ""}`,
    isSleep: true,
    cameInStep: worker.runningSteps > 0,
    ...(wakesAt === undefined ? { queues, waitsForever: true } : { wakesAt }),
    open: () => void (scheduler.hasWork(gate) && wake()),
  };
  const look = (): void => {
    for (const queue of queues()) calls.noteReader(worker, queue);
    if (worker.isDead || (worker.state === "stopping" && wakesAt === undefined)) wake();
    else if (!scheduler.isExploring) gate.open();
    scheduler.wake();
  };

  if (input.queue && input.maxDeliveries) maxDeliveries.set(input.queue, input.maxDeliveries);
  calls.hasSeenCall = worker.hasCalled = true;
  worker.gates = [...worker.gates, gate];
  const alarm = delayMs ? clock.setAlarm(wakesAt!, look, "timer") : undefined;
  const undos = [
    () => clock.cancel(alarm),
    events.listen(({ queue }) => queue.name === input.queue && look()),
    worker.ordered.listen(look),
    sandbox.interruption.listen(wake),
    context.connection.onGone(wake),
  ];
  look();
  await promise;
  for (const undo of undos) undo();
  calls.noteDone(worker, "a sleep");
}
