import { parseObject } from "../../../util/json";
import { invalid, SqsError } from "../errors";
import { accountIdOf, arnOf, isFifo, type MoveTask, queueAtArn, type SqsQueue } from "../model";
import { runMoveTask, updateMoveTask } from "../move-task-runner";
import { randomUUID } from "../../../util/random";
import { type SqsCall, type SqsResult, unlessEmpty } from "./call";

const MAX_TASKS_KEPT = 10;
const MAX_PER_SECOND = 500;

export function startMessageMoveTask(call: SqsCall): SqsResult {
  const { input, queues, engine } = call;
  const perSecond = input.integer("MaxNumberOfMessagesPerSecond", 1, MAX_PER_SECOND);
  const source = queueAt(call, "SourceArn", input.required("SourceArn"));
  if (![...queues.list()].some(({ deadLetterQueue }) => deadLetterQueue === source)) {
    throw invalid("Source queue must be configured as a Dead Letter Queue.");
  }
  const destinationArn = input.text("DestinationArn") || undefined;
  const destination =
    destinationArn === undefined ? undefined : queueAt(call, "DestinationArn", destinationArn);
  if (destination && isFifo(destination.name) !== isFifo(source.name))
    throw invalid("The source and destination queues must be of the same type.");
  const { moveTasks } = source.attributes;
  if (moveTasks[0]?.status === "RUNNING") {
    throw invalid(
      "There is already a task running. Only one active task is allowed for a source queue arn at a given time.",
    );
  }

  const task: MoveTask = {
    id: randomUUID(),
    status: "RUNNING",
    destinationArn,
    perSecond,
    moved: 0,
    toMove: source.counts().ready,
    startedAt: engine.clock.now(),
  };
  source.setAttributes({ ...source.attributes, moveTasks: [task, ...moveTasks].slice(0, MAX_TASKS_KEPT) });
  runMoveTask(engine, accountIdOf(queues), source, task.id);
  return { TaskHandle: handleOf(task, arnOf(queues, source, call.region)) };
}

export function cancelMessageMoveTask(call: SqsCall): SqsResult {
  const { taskId, sourceArn } =
    parseObject(Buffer.from(call.input.required("TaskHandle"), "base64").toString()) ?? {};
  if (typeof taskId !== "string" || typeof sourceArn !== "string")
    throw invalid("Value for parameter TaskHandle is invalid.");
  const source = queueAt(call, "SourceArn", sourceArn);
  const task = source.attributes.moveTasks.find(({ id }) => id === taskId);
  if (!task) throw new SqsError("ResourceNotFoundException", "Task does not exist.");
  if (task.status !== "RUNNING") throw invalid("Only active tasks can be cancelled.");
  updateMoveTask(source, { status: "CANCELLED" });
  return { ApproximateNumberOfMessagesMoved: task.moved };
}

export function listMessageMoveTasks(call: SqsCall): SqsResult {
  const source = queueAt(call, "SourceArn", call.input.required("SourceArn"));
  const SourceArn = arnOf(call.queues, source, call.region);
  const maxResults = call.input.integer("MaxResults", 1, MAX_TASKS_KEPT) ?? 1;
  const results = source.attributes.moveTasks.slice(0, maxResults).map((task) => ({
    TaskHandle: task.status === "RUNNING" ? handleOf(task, SourceArn) : undefined,
    Status: task.status,
    SourceArn,
    DestinationArn: task.destinationArn,
    MaxNumberOfMessagesPerSecond: task.perSecond,
    ApproximateNumberOfMessagesMoved: task.moved,
    ApproximateNumberOfMessagesToMove: task.toMove,
    FailureReason: task.failureReason,
    StartedTimestamp: call.engine.clock.toCalendar(task.startedAt),
  }));
  return { Results: unlessEmpty(results) };
}

function handleOf({ id }: MoveTask, sourceArn: string): string {
  return btoa(JSON.stringify({ taskId: id, sourceArn }));
}

function queueAt({ queues, region }: SqsCall, parameter: string, arn: string): SqsQueue {
  const queue = queueAtArn(queues, arn);
  if (queue && queues.find(queue.name, region ?? queue.region) === queue) return queue;
  throw new SqsError(
    "ResourceNotFoundException",
    `The resource that you specified for the ${parameter} parameter doesn't exist.`,
  );
}
