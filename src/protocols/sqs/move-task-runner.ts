// Runs message move tasks. A task's progress is stored in the same step as its moves, so a kill loses neither.
import type { Engine } from "../../engine/engine";
import { MIB, SECOND } from "../../util/units";
import { SQS_ERRORS } from "./errors";
import {
  type MoveTask,
  queueAtArn,
  type QueueName,
  queuesOf,
  type SqsDelivery,
  type SqsQueue,
  type SqsQueues,
} from "./model";

const FULL_SPEED = { messages: 500, everyMs: 100 };
const MAX_BYTES_PER_STEP = 16 * MIB;
const MAX_PAUSE_MS = 30 * SECOND;

/** After a pause, so that a restart does not let one exceed its rate. */
export function resumeMoveTasks(engine: Engine, accountId: string): void {
  for (const queue of queuesOf(engine, accountId).list()) {
    const [task] = queue.attributes.moveTasks;
    if (task?.status === "RUNNING") runMoveTask(engine, accountId, queue, task.id, SECOND);
  }
}

/** It runs on message time, and looks everything up afresh at each step. */
export function runMoveTask(
  engine: Engine,
  accountId: string,
  { name, region }: QueueName,
  taskId: string,
  delayMs = 0,
): void {
  const { clock } = engine;
  let pauseMs = 0;
  const takeStep = async (): Promise<void> => {
    if (engine.failure) return void clock.setAlarm(clock.now() + SECOND, takeStep);
    const queues = queuesOf(engine, accountId);
    const source = queues.get(name, region);
    const task = source?.attributes.moveTasks[0];
    if (!source || task?.id !== taskId || task.status !== "RUNNING") return;
    const progress = step(queues, source, task, (error) => engine.report(error));
    updateMoveTask(source, progress);
    const usualMs = task.perSecond ? SECOND : FULL_SPEED.everyMs;
    pauseMs = progress.moved === task.moved ? Math.min(2 * pauseMs + usualMs, MAX_PAUSE_MS) : usualMs;
    // Even after the last step: if its write fails, the task is running again.
    clock.setAlarm(clock.now() + pauseMs, takeStep, progress.status === "RUNNING" ? "task" : undefined);
    await engine.written().catch(() => {});
  };
  clock.setAlarm(clock.now() + delayMs, takeStep, "task");
}

/** Only the latest task can change. */
export function updateMoveTask(source: SqsQueue, changes: Partial<MoveTask>): void {
  const [task, ...earlier] = source.attributes.moveTasks;
  source.setAttributes({ ...source.attributes, moveTasks: [{ ...task!, ...changes }, ...earlier] });
}

function step(
  queues: SqsQueues,
  source: SqsQueue,
  task: MoveTask,
  report: (error: unknown) => void,
): Partial<MoveTask> {
  const goal = Math.min(task.toMove, task.moved + (task.perSecond ?? FULL_SPEED.messages));
  let { moved } = task;
  for (let bytes = 0; moved < goal && bytes < MAX_BYTES_PER_STEP; moved++) {
    let delivery: SqsDelivery | undefined;
    try {
      [delivery] = source.peek(1);
    } catch (error) {
      // The disk could not be read. The next step tries again.
      report(error);
      break;
    }
    if (!delivery) return { moved, status: source.isHeldBack ? "RUNNING" : "COMPLETED" };
    const { origin, originRegion, ...body } = delivery.body;
    if ((task.destinationArn ?? origin) === undefined)
      return { moved, status: "FAILED", failureReason: "CouldNotDetermineMessageSource" };
    const target = task.destinationArn
      ? queueAtArn(queues, task.destinationArn)
      : (queues.get(origin!, originRegion ?? source.region) ?? queues.find(origin!, originRegion));
    if (!target) return { moved, status: "FAILED", failureReason: SQS_ERRORS.QueueDoesNotExist[1] };
    // To AWS it is a new message.
    source.moveTo(target, { message: delivery.message, body }, { id: undefined, ageMs: 0, dequeueCount: 0 });
    bytes += delivery.message.bodyBytes;
  }
  return { moved, status: moved < task.toMove ? "RUNNING" : "COMPLETED" };
}
