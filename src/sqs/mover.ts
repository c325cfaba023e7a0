// Runs message move tasks. A task's progress is stored in the same step as its moves, so a kill loses neither.
import type { Engine } from "../engine/engine";
import { MIB, SECOND } from "../support/units";
import { SQS_ERRORS } from "./errors";
import { type MoveTask, nameInArn, queuesOf, type SqsQueue, type SqsQueues } from "./model";

const FULL_SPEED = { messages: 500, everyMs: 100 };
const MAX_BYTES_PER_STEP = 16 * MIB;
const MAX_PAUSE_MS = 30 * SECOND;

export function resumeMoveTasks(engine: Engine, accountId: string): void {
  for (const { name, attributes } of queuesOf(engine, accountId).list()) {
    const [task] = attributes.moveTasks;
    if (task?.status === "RUNNING") runMoveTask(engine, accountId, name, task.id);
  }
}

/** It runs on message time, and looks everything up afresh at each step. */
export function runMoveTask(engine: Engine, accountId: string, sourceName: string, taskId: string): void {
  const { clock } = engine;
  let pauseMs = 0;
  const takeStep = async (): Promise<void> => {
    if (engine.failure) return void clock.setAlarm(clock.now() + SECOND, takeStep);
    const queues = queuesOf(engine, accountId);
    const source = queues.get(sourceName);
    const task = source?.attributes.moveTasks[0];
    if (!source || task?.id !== taskId || task.status !== "RUNNING") return;
    const progress = step(queues, source, task);
    updateMoveTask(source, progress);
    const usualMs = task.perSecond ? SECOND : FULL_SPEED.everyMs;
    pauseMs = progress.moved === task.moved ? Math.min(2 * pauseMs + usualMs, MAX_PAUSE_MS) : usualMs;
    // Even after the last step: if its write fails, the task is running again.
    clock.setAlarm(clock.now() + pauseMs, takeStep, progress.status === "RUNNING");
    await engine.written().catch(() => {});
  };
  clock.setAlarm(clock.now(), takeStep, true);
}

/** Only the latest task can change. */
export function updateMoveTask(source: SqsQueue, changes: Partial<MoveTask>): void {
  const [task, ...earlier] = source.attributes.moveTasks;
  source.setAttributes({ ...source.attributes, moveTasks: [{ ...task!, ...changes }, ...earlier] });
}

function step(queues: SqsQueues, source: SqsQueue, task: MoveTask): Partial<MoveTask> {
  const goal = Math.min(task.toMove, task.moved + (task.perSecond ?? FULL_SPEED.messages));
  let { moved } = task;
  for (let bytes = 0; moved < goal && bytes < MAX_BYTES_PER_STEP; moved++) {
    const [delivery] = source.peek(1);
    // Ready messages that cannot be had are behind a lease in their group.
    if (!delivery) return { moved, status: source.counts().ready > 0 ? "RUNNING" : "COMPLETED" };
    const { origin, ...body } = delivery.body;
    const name = task.destinationArn ? nameInArn(queues, task.destinationArn) : origin;
    if (name === undefined)
      return { moved, status: "FAILED", failureReason: "CouldNotDetermineMessageSource" };
    const target = queues.get(name);
    if (!target) return { moved, status: "FAILED", failureReason: SQS_ERRORS.QueueDoesNotExist[1] };
    // To AWS it is a new message.
    source.moveTo(
      target,
      { message: delivery.message, body },
      { id: undefined, ageMs: 0, dequeueCount: 0, firstReceivedAt: undefined },
    );
    bytes += delivery.message.bodyBytes;
  }
  return { moved, status: moved < task.toMove ? "RUNNING" : "COMPLETED" };
}
